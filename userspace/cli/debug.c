// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/query.h"
#include "cli/verbs.h"

enum {
	MAX_OWN_WORDS = 8
};

/* The root of a container, while a process of the record is there to show it. Otherwise empty. */
static void find_root(const json_object *record, char root[32])
{
	struct stat theirs, ours;

	snprintf(root, 32, "/proc/%d/root", query_survivor(record));
	if (stat(root, &theirs) || stat("/", &ours) ||
	    (theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino))
		*root = '\0';
}

static void run_gdb(const json_object *record, char **extra, int extra_count, bool json)
{
	char root[32], sysroot[64], program[PATH_MAX + 64], core[PATH_MAX + 8];
	char *words[MAX_OWN_WORDS + extra_count], **word = words;
	json_object *list;

	find_root(record, root);
	snprintf(sysroot, sizeof(sysroot), "set sysroot %s", root);
	snprintf(program, sizeof(program), "--se=%s%s", root, field_text(record, "program"));
	snprintf(core, sizeof(core), "--core=%s", field_text(record, "core"));
	word = mempcpy(word, (char *[]){ "gdb", "--quiet", program, core }, 4 * sizeof(*word));
	if (*root)
		word = mempcpy(word, (char *[]){ "-iex", sysroot }, 2 * sizeof(*word));
	word = mempcpy(word, extra, extra_count * sizeof(*word));
	*word = NULL;
	if (!json) {
		execvp(words[0], words);
		err(EXIT_FAILURE, "cannot run gdb");
	}
	list = json_object_new_array();
	for (word = words; *word; word++)
		json_object_array_add(list, json_object_new_string(*word));
	output_json(list);
}

int verb_debug(int argc, char **argv)
{
	static const struct usage usage = {
		"[ID] [-- GDB-OPTIONS]",
		"Open the small core of a recovered crash in gdb. --json only prints gdb's command.\n" QUERY_ID_HELP,
		TAKES_FILTERS, .most = 1
	};
	struct options options;
	json_object *record;
	int ours = 1, extra;

	while (ours < argc && strcmp(argv[ours], "--"))
		ours++;
	extra = ours + (ours < argc);
	argv[ours] = NULL;
	options = options_parse(ours, argv, &usage);
	record = query_one(&options, options.operands[0]);
	if (!*field_text(record, "core"))
		errx(EXIT_FAILURE, "%s has no core: %s", TEXT(field_text(record, "id")),
		     TEXT(record_no_core(record)));
	run_gdb(record, argv + extra, argc - extra, options.json);
	return EXIT_SUCCESS;
}
