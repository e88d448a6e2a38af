// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/value.h"
#include "cli/verbs.h"

static const struct verb {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} verbs[] = {
	{ "list", "List recorded crashes (the default)", verb_list },
	{ "info", "Explain one crash", verb_info },
	{ "debug", "Open a recovered crash's core in gdb", verb_debug },
	{ "export", "Bundle one crash for a bug report", verb_export },
	{ "status", "Show what is protected, and what has been seen", verb_status },
	{ "enable", "Recover a unit, cgroup, container or program from its crashes", verb_enable },
	{ "observe", "Only record what would have been done for it", verb_observe },
	{ "disable", "Leave its crashes alone", verb_disable },
	{ "revert", "Forget what those three said of it", verb_revert },
	{ "check", "Check the settings, and print them as they are understood", verb_check },
	{ "reload", "Have the daemon read the settings again", verb_reload },
	{ "off", "Stop all recovery at once, until `on`", verb_off },
	{ "on", "Lift that stop", verb_on },
	{ "doctor", "Check what recovery through the kernel needs", verb_doctor },
	{ "run", "Run a command and recover it from crashes, without root", verb_run },
	{ "detach", "Have `run` let go of a process, for a debugger", verb_detach },
	{ "localize", "Name the compiler function behind a JIT bug", verb_localize },
};

static int help(void)
{
	puts("Usage: reprieve [COMMAND] [OPTIONS]\n\n"
	     "Turn a crash into the failure of one operation.\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		printf("  %-10s%s\n", verbs[i].name, verbs[i].summary);
	puts("\n`reprieve COMMAND --help` gives a command's options, and `man reprieve` the rest.");
	return EXIT_SUCCESS;
}

static int run_verb(int argc, char **argv)
{
	const char *names[ARRAY_SIZE(verbs)];

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		names[i] = verbs[i].name;
		if (!strcmp(argv[0], names[i]))
			return verbs[i].run(argc, argv);
	}
	warnx("unknown command \"%s\"; the nearest is \"%s\", and `reprieve --help` lists them all",
	      TEXT(argv[0]), names[value_nearest(argv[0], names, ARRAY_SIZE(verbs))]);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";

	if (!strcmp(first, "help") && argc > 2)
		return run_verb(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h"))
		return help();
	if (!strcmp(first, "--version")) {
		puts("reprieve " VERSION);
		return EXIT_SUCCESS;
	}
	if (argc > 1 && *first != '-')
		return run_verb(argc - 1, argv + 1);
	argv[0] = "list";
	return run_verb(argc, argv);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
