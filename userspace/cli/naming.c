// SPDX-License-Identifier: GPL-2.0-only
#include "cli/naming.h"

#include <err.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "policy/settings.h"

enum {
	BUS_PATIENCE_US = 5000000
};

static void make(struct target *target, enum target_kind kind, const char *name)
{
	char error[VALUE_MAX_ERROR];

	if (target_init(target, kind, name, error))
		errx(EXIT_USAGE, "%s", TEXT(error));
}

/* What exists is meant as it is written, wildcards and all. */
static void make_literal(struct target *target, enum target_kind kind, const char *name)
{
	char pattern[3 * PATH_MAX + 1] = "", *out = pattern;

	for (; *name; name++)
		out += sprintf(out, strchr(TARGET_WILDCARDS, *name) ? "[%c]" : "%c", *name);
	make(target, kind, *pattern ? pattern : "/");
}

static char *unit_property(sd_bus *bus, const char *unit, const char *property)
{
	char *path = NULL, *value = NULL;

	if (sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit, &path) >= 0)
		sd_bus_get_property_string(bus, "org.freedesktop.systemd1", path,
					   "org.freedesktop.systemd1.Unit", property, NULL, &value);
	free(path);
	return value;
}

enum unit_state naming_unit(const char *word, struct target *target)
{
	enum unit_state state = UNIT_UNASKED;
	char *id, *load;
	sd_bus *bus;

	make(target, TARGET_UNIT, word);
	if (strpbrk(word, TARGET_WILDCARDS) || sd_booted() <= 0 || sd_bus_open_system(&bus) < 0)
		return state;
	sd_bus_set_method_call_timeout(bus, BUS_PATIENCE_US);
	id = unit_property(bus, target->name, "Id");
	load = id ? unit_property(bus, id, "LoadState") : NULL;
	if (load) {
		state = strcmp(load, "not-found") ? UNIT_KNOWN : UNIT_MISSING;
		make(target, TARGET_UNIT, id);
	}
	free(id);
	free(load);
	sd_bus_flush_close_unref(bus);
	return state;
}

static void name_unit(const char *word, struct target *target)
{
	enum unit_state state = naming_unit(word, target);

	/* A bare word may as well have been meant for a program. */
	if (state != UNIT_KNOWN && !target_is_unit(word) && !strpbrk(word, TARGET_WILDCARDS))
		errx(EXIT_FAILURE,
		     "there is no unit %s; give a program by its path, or write unit:%s",
		     target->name, word);
	if (state == UNIT_MISSING)
		warnx("there is no unit %s yet", target->name);
}

static bool is_type(const char *path, mode_t type)
{
	struct stat status;

	return !stat(path, &status) && (status.st_mode & S_IFMT) == type;
}

static void name_path(const char *word, struct target *target)
{
	char path[PATH_MAX], cgroup[PATH_MAX];

	if (is_type(word, S_IFREG) && realpath(word, path)) {
		/* A link keeps its name, and is followed anew at each reload. */
		make_literal(target, TARGET_PROGRAM,
			     *word == '/' && !strstr(word, "/.") && strlen(word) < PATH_MAX ? word :
											      path);
		return;
	}
	if (!strncmp(word, CGROUP_ROOT "/", strlen(CGROUP_ROOT "/")) || !strcmp(word, CGROUP_ROOT))
		word += strlen(CGROUP_ROOT);
	snprintf(path, sizeof(path), CGROUP_ROOT "/%s", word);
	if (!word[strspn(word, "/")])
		make(target, TARGET_CGROUP, "/");
	else if (is_type(path, S_IFDIR) && realpath(path, cgroup) &&
		 !strncmp(cgroup, CGROUP_ROOT, strlen(CGROUP_ROOT)))
		make_literal(target, TARGET_CGROUP, cgroup + strlen(CGROUP_ROOT));
	else if (target_is_unit(word) || strstr(word, ".slice/"))
		make(target, TARGET_CGROUP, word);
	else
		errx(EXIT_FAILURE, "%s is neither a program nor a cgroup; %s", TEXT(word),
		     "put program: or cgroup: before a pattern, or one that is yet to come");
}

void naming_target(const char *word, struct target *target)
{
	for (int kind = TARGET_CGROUP; kind < TARGET_KINDS; kind++) {
		size_t length = strlen(target_kind_names[kind]);

		if (strncasecmp(word, target_kind_names[kind], length) || word[length] != ':')
			continue;
		if (kind == TARGET_UNIT)
			naming_unit(word + length + 1, target);
		else
			make(target, kind, word + length + 1);
		return;
	}
	if (strchr(word, '/'))
		name_path(word, target);
	else if (target_is_container(word))
		make(target, TARGET_CONTAINER, word);
	else
		name_unit(word, target);
}

/* The topmost cgroup that @target covers. */
static bool find_cgroup(const struct target *target, struct subject *subject)
{
	FTS *tree = fts_open((char *[]){ CGROUP_ROOT, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	bool found = false;
	FTSENT *entry;

	while (tree && !found && (entry = fts_read(tree))) {
		snprintf(subject->cgroup, sizeof(subject->cgroup), "%s",
			 entry->fts_level ? entry->fts_path + strlen(CGROUP_ROOT) : "/");
		found = entry->fts_info == FTS_D && target_fit(target, subject);
	}
	if (tree)
		fts_close(tree);
	return found;
}

static void find_program(struct target *target, struct subject *subject)
{
	char path[TARGET_MAX_NAME], *out = path;

	/* Undoes make_literal(). */
	for (const char *in = target->name; *in; in++) {
		bool quoted = in[0] == '[' && in[1] && in[2] == ']';

		*out++ = in[quoted];
		in += 2 * quoted;
	}
	*out = '\0';
	if (realpath(path, subject->program))
		make_literal(target, TARGET_PROGRAM, subject->program);
	else
		snprintf(subject->program, sizeof(subject->program), "%s", path);
}

void naming_subject(struct target *target, struct subject *subject)
{
	char path[PATH_MAX + 32], first[16] = "";
	struct subject member;

	memset(subject, 0, sizeof(*subject));
	if (target->kind == TARGET_PROGRAM) {
		find_program(target, subject);
	} else if (find_cgroup(target, subject)) {
		snprintf(path, sizeof(path), CGROUP_ROOT "%s/cgroup.procs", subject->cgroup);
		file_read(AT_FDCWD, path, first, sizeof(first));
		/* Any other cgroup may hold many programs. */
		if (target_ends_with(subject->cgroup, ".service") &&
		    !subject_read(&member, strtol(first, NULL, 10)))
			memcpy(subject->program, member.program, sizeof(member.program));
	} else if (target->kind == TARGET_CONTAINER) {
		errx(EXIT_FAILURE, "no container %s is running", target->name);
	} else {
		snprintf(subject->cgroup, sizeof(subject->cgroup), "%s%s",
			 target->kind == TARGET_UNIT ? "/system.slice/" : "", target->name);
	}
	subject_name_unit(subject);
}
