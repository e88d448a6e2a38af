// SPDX-License-Identifier: GPL-2.0-only
/* enable, observe, disable and revert. Each target has a settings file of its own, with one rule. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/places.h"
#include "base/text.h"
#include "cli/apply.h"
#include "cli/naming.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "policy/rules.h"
#include "policy/stop.h"

enum {
	NO_MODE = -1,
	MAX_TARGETS = 64,
	MAX_FILE_NAME = 96,
	MAX_TEXT = TARGET_MAX_NAME + 128
};

struct change {
	struct target target;
	char name[MAX_FILE_NAME], text[MAX_TEXT];
};

static void name_file(struct change *change)
{
	const struct target *target = &change->target;
	char hint[48];

	snprintf(hint, sizeof(hint), "%.47s", basename(target->name));
	for (char *c = hint; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("-.@", *c))
			*c = '_';
	snprintf(change->name, sizeof(change->name), "%s-%s-%016" PRIx64 ".conf",
		 target_kind_names[target->kind], *hint ? hint : "root",
		 hash_text(HASH_START, target->name));
}

/* The parser is the judge of which quotes keep the name whole. */
static void compose(struct change *change, enum mode mode)
{
	static const char *const quotes[] = { "", "\"", "'" };
	const struct target *target = &change->target;
	char error[RULES_MAX_ERROR];
	bool faithful = false;

	for (size_t i = 0; !faithful && i < ARRAY_SIZE(quotes); i++) {
		struct rules rules = { 0 };
		int size =
			snprintf(change->text, sizeof(change->text),
				 "# `reprieve revert` removes this file.\n[%s %s%s%s]\nmode = %s\n",
				 target_kind_names[target->kind], quotes[i], target->name,
				 quotes[i], mode_names[mode]);

		faithful = !rules_parse(&rules, "", change->text, size, error) &&
			   rules.count == 1 && !strcmp(rules.list->target.name, target->name);
		rules_free(&rules);
	}
	if (!faithful || strcmp(TEXT(target->name), target->name))
		errx(EXIT_FAILURE, "a settings file cannot hold the name %s; write %s:NAME with %s",
		     TEXT(target->name), target_kind_names[target->kind],
		     "? for each odd character");
}

static bool remove_rule(const char *folder, const struct change *change)
{
	char path[PATH_MAX + MAX_FILE_NAME];

	snprintf(path, sizeof(path), "%s/%s", folder, change->name);
	if (access(path, F_OK))
		return false;
	if (unlink(path))
		err(EXIT_FAILURE, "cannot remove %s", TEXT(path));
	return true;
}

static void make_change(const struct change *change, int mode, bool runtime)
{
	const char *lasting = PLACE(PLACE_SETTINGS RULES_TARGETS);
	const char *passing = PLACE(PLACE_RUNTIME RULES_TARGETS);
	const char *folder = runtime ? passing : lasting;
	int err;

	if (mode == NO_MODE) {
		bool removed = !runtime && remove_rule(lasting, change);

		if (!remove_rule(passing, change) && !removed)
			warnx("there was nothing to revert for %s", TEXT(change->target.name));
		return;
	}
	err = file_replace(folder, change->name, change->text, !runtime);
	if (err)
		errx(EXIT_FAILURE, "cannot write to %s: %s%s", TEXT(folder), strerror(-err),
		     runtime ? "" : "; --runtime does without it");
	if (!runtime)
		remove_rule(passing, change);
}

static void tell(const struct change *changes, int count, int mode, const struct options *options,
		 bool active)
{
	json_object *list = json_object_new_array();

	for (int i = 0; i < count; i++) {
		json_object *item = array_add_object(list);

		field_set_text(item, "kind", target_kind_names[changes[i].target.kind]);
		field_set_text(item, "name", changes[i].target.name);
		field_set_text(item, "mode", mode == NO_MODE ? NULL : mode_names[mode]);
		field_set_flag(item, "runtime", options->runtime);
		field_set_flag(item, "active", active);
		/* Beside the warnings, as systemctl has it: a script's own output stays clean. */
		if (!options->json && isatty(STDERR_FILENO))
			fprintf(stderr, "%s %s: %s%s\n", field_text(item, "kind"),
				TEXT(changes[i].target.name),
				mode == NO_MODE ? "reverted" : mode_names[mode],
				options->runtime ? " until the next boot" : "");
	}
	if (options->json)
		output_json(list);
}

static int set_mode(int argc, char **argv, int mode, const char *about)
{
	const struct usage usage = { "TARGET...", about, TAKES_RUNTIME, 1, MAX_TARGETS };
	const char *verb = argv[0];
	struct options options = options_parse(argc, argv, &usage);
	static struct change changes[MAX_TARGETS];
	char error[RULES_MAX_ERROR];
	struct rules rules = { 0 };
	bool running, stopped;
	int count = 0;

	apply_need_root(verb);
	for (; options.operands[count]; count++) {
		naming_target(options.operands[count], &changes[count].target);
		name_file(&changes[count]);
		if (mode != NO_MODE)
			compose(&changes[count], mode);
	}
	if (mode != NO_MODE && rules_load(&rules, error))
		errx(EXIT_FAILURE,
		     "%s; nothing was changed. Mend that first, or use `reprieve off`",
		     TEXT(error));
	for (int i = 0; i < count; i++)
		make_change(&changes[i], mode, options.runtime);
	running = apply_reload();
	stopped = apply_is_stopped();
	tell(changes, count, mode, &options, running && !stopped);
	if (!running)
		warnx("saved, but reprieved is not running; see `reprieve doctor`");
	else if (stopped)
		warnx("saved, but " STOP_REASON " until `reprieve on`");
	return EXIT_SUCCESS;
}

int verb_enable(int argc, char **argv)
{
	return set_mode(argc, argv, MODE_RECOVER,
			"Recover TARGET from its crashes, from now on.\n\n" NAMING_HELP);
}

int verb_observe(int argc, char **argv)
{
	return set_mode(argc, argv, MODE_OBSERVE,
			"Let TARGET crash, and record what would have been done.\n\n" NAMING_HELP);
}

int verb_disable(int argc, char **argv)
{
	return set_mode(argc, argv, MODE_OFF,
			"Let TARGET crash, with no trial and no record.\n\n" NAMING_HELP);
}

int verb_revert(int argc, char **argv)
{
	return set_mode(argc, argv, NO_MODE,
			"Forget what enable, observe or disable said of TARGET.\n\n" NAMING_HELP);
}
