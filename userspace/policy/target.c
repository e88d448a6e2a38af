// SPDX-License-Identifier: GPL-2.0-only
#include "policy/target.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/value.h"

/* systemd's names hold backslashes of their own, so [*] is the way to write a plain star. */
#define MATCH_FLAGS (FNM_PATHNAME | FNM_NOESCAPE)

enum {
	SHORT_ID = 12,
	FULL_ID = 64,
	PROGRAM_DEPTH = PATH_MAX
};

const char *const target_kind_names[TARGET_KINDS] = {
	"system", "cgroup", "unit", "container", "program",
};

bool target_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

bool target_is_unit(const char *name)
{
	static const char *const types[] = { ".service", ".scope", ".slice",
					     ".socket",	 ".mount", ".swap" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (target_ends_with(name, types[i]))
			return true;
	return false;
}

bool target_is_container(const char *name)
{
	size_t length = strspn(name, "0123456789abcdefABCDEF");

	return !name[length] && length >= SHORT_ID && length <= FULL_ID;
}

const char *target_next_part(const char *path, char part[NAME_MAX + 1])
{
	size_t length;

	path += strspn(path, "/");
	length = strcspn(path, "/");
	snprintf(part, NAME_MAX + 1, "%.*s", (int)length, path);
	return length ? path + length : NULL;
}

/* Drops doubled and final slashes. */
static int init_path(struct target *target, const char *name, char *error)
{
	char *out = target->name;

	if (*name != '/')
		return value_refuse(error, "the path of a %s starts with /, and \"%.80s\" does not",
				    target_kind_names[target->kind], name);
	for (const char *in = name; *in; in++)
		if (*in != '/' || (in[1] && in[1] != '/'))
			*out++ = *in;
	if (out == target->name)
		*out++ = '/';
	*out = '\0';
	return 0;
}

static int init_unit(struct target *target, const char *name, char *error)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr(":-_.\\@]!" TARGET_WILDCARDS, *c))
			return value_refuse(error, "\"%.80s\" is not the name of a unit", name);
	snprintf(target->name, sizeof(target->name), "%s%s", name,
		 target_is_unit(name) || target_ends_with(name, "*") ? "" : ".service");
	return 0;
}

int target_init(struct target *target, enum target_kind kind, const char *name, char *error)
{
	memset(target, 0, sizeof(*target));
	target->kind = kind;
	if (kind == TARGET_SYSTEM)
		return *name ? value_refuse(error, "[system] takes no name") : 0;
	if (!*name)
		return value_refuse(error, "the %s has no name", target_kind_names[kind]);
	if (strlen(name) + sizeof(".service") > TARGET_MAX_NAME)
		return value_refuse(error, "a name has at most %zu bytes",
				    TARGET_MAX_NAME - sizeof(".service"));
	if (kind == TARGET_UNIT)
		return init_unit(target, name, error);
	if (kind != TARGET_CONTAINER)
		return init_path(target, name, error);
	if (!target_is_container(name))
		return value_refuse(error, "a container's id is %d to %d hex digits, not \"%.80s\"",
				    SHORT_ID, FULL_ID, name);
	for (size_t i = 0; name[i]; i++)
		target->name[i] = tolower((unsigned char)name[i]);
	return 0;
}

/* Runtimes name a container's cgroup ID, or RUNTIME-ID.scope. */
static bool names_container(const char *part, const char *id)
{
	const char *dash = strrchr(part, '-'), *digits = dash ? dash + 1 : part;

	return strspn(digits, "0123456789abcdef") == FULL_ID && !strncmp(digits, id, strlen(id));
}

/* The depth of the deepest cgroup that @target names, among @cgroup and those above; or -1. */
static int cgroup_depth(const struct target *target, const char *cgroup)
{
	char part[NAME_MAX + 1], above[PATH_MAX];
	int depth = 0, found = strcmp(target->name, "/") ? -1 : 0;
	const char *rest = cgroup;

	while ((rest = target_next_part(rest, part))) {
		depth++;
		snprintf(above, sizeof(above), "%.*s", (int)(rest - cgroup), cgroup);
		if (target->kind == TARGET_CONTAINER ?
			    names_container(part, target->name) :
			    !fnmatch(target->name, target->kind == TARGET_UNIT ? part : above,
				     MATCH_FLAGS))
			found = depth;
		/* A unit may name the cgroups below its own as it likes: those are not ours. */
		if (target->kind == TARGET_UNIT && !target_ends_with(part, ".slice"))
			break;
	}
	return found;
}

unsigned long target_fit(const struct target *target, const struct subject *subject)
{
	/* At one depth an exact name beats a pattern, and a pattern beats one that says less. */
	unsigned long detail = TARGET_MAX_NAME;
	int depth;

	if (target->kind == TARGET_SYSTEM)
		return 1;
	if (target->kind == TARGET_PROGRAM)
		depth = fnmatch(target->name, subject->program, MATCH_FLAGS) ? -1 : PROGRAM_DEPTH;
	else
		depth = cgroup_depth(target, subject->cgroup);
	if (depth < 0)
		return 0;
	if (strpbrk(target->name, TARGET_WILDCARDS)) {
		const char *last = target->kind == TARGET_CGROUP ? strrchr(target->name, '/') + 1 :
								   target->name;

		for (detail = 0; *last; last++)
			detail += !strchr(TARGET_WILDCARDS, *last);
	}
	return (depth + 1UL) * 2 * TARGET_MAX_NAME + detail;
}
