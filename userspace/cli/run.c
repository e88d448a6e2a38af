// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/ptrace/tracer.h"
#include "base/text.h"
#include "cli/notice.h"
#include "cli/verbs.h"
#include "record/steward.h"

/* As env(1) and the shell have them. */
enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

enum {
	OPTION_SETTING = 256, /* and its index */
};

struct run {
	struct settings settings;
	struct notices notices;
	struct steward *steward; /* in the tracer */
};

static const struct option own_options[] = {
	{ "except", required_argument, NULL, 'x' }, { "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },	    { "json", no_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
};

static int help(void)
{
	puts("Usage: reprieve run [OPTIONS] -- COMMAND [ARGUMENTS]\n\n"
	     "Run a command, and recover it and its descendants from crashes. Needs no root.\n\n"
	     "Options:\n"
	     "  --except=PROGRAM          let go of this program, by name or path, and of its children\n"
	     "  -q, --quiet               print no notices\n"
	     "  -v, --verbose             also print the stack and every candidate\n"
	     "  --json                    print each notice as one line of JSON");
	settings_print_options(stdout);
	return EXIT_SUCCESS;
}

static void options_list(struct option *options)
{
	options = mempcpy(options, own_options, sizeof(own_options));
	for (int i = 0; i < SETTING_COUNT; i++)
		if (!setting_table[i].daemon_only)
			*options++ = (struct option){ setting_table[i].name, required_argument,
						      NULL, OPTION_SETTING + i };
	*options = (struct option){ 0 };
}

static void set(struct settings *settings, const struct setting *setting, const char *value)
{
	char error[VALUE_MAX_ERROR];

	if (setting->parse(settings, value, error))
		errx(EXIT_USAGE, "--%s: %s", setting->name, TEXT(error));
}

/* A path is fixed now, as the command may change its folder. */
static char *exception(char *program)
{
	char *path = strchr(program, '/') ? realpath(program, NULL) : program;

	if (!path)
		err(EXIT_USAGE, "--except: %s", TEXT(program));
	if (!*path)
		errx(EXIT_USAGE, "--except needs a program's name or path");
	return path;
}

/* Returns the command, or NULL for --help. @except has room for @argc entries. */
static char **parse(struct run *run, int argc, char **argv, char **except)
{
	struct option options[ARRAY_SIZE(own_options) + SETTING_COUNT + 1];
	int option;

	options_list(options);
	for (int at = 1; (option = getopt_long(argc, argv, "+:qvh", options, NULL)) >= 0;
	     at = optind) {
		if (option >= OPTION_SETTING)
			set(&run->settings, &setting_table[option - OPTION_SETTING], optarg);
		else if (option == 'x')
			*except++ = exception(optarg);
		else if (option == 'q')
			run->notices.quiet = true;
		else if (option == 'v')
			run->notices.verbose = true;
		else if (option == 'j')
			run->notices.json = true;
		else if (option == 'h')
			return NULL;
		else if (option == ':')
			errx(EXIT_USAGE, "%s needs a value", TEXT(argv[at]));
		else
			errx(EXIT_USAGE, "unknown option \"%s\"; `reprieve run --help` lists them",
			     TEXT(argv[at]));
	}
	*except = NULL;
	if (optind == argc)
		errx(EXIT_USAGE, "run needs a command, as in `reprieve run -- python3`");
	return argv + optind;
}

static void prepare(void *data)
{
	struct run *run = data;

	run->steward = steward_new(&run->settings);
	if (!run->steward)
		errx(EXIT_FAILURE, "out of memory; the command runs unprotected");
	engine_init();
}

static enum verdict decide(void *data, struct incident *in, pid_t pid)
{
	static struct report report;
	struct run *run = data;
	struct notice notice = notice_begin(&run->notices, in, pid);

	notice_end(&notice, steward_run(run->steward, in, pid, notice_herald(&notice), &report));
	return report.verdict;
}

static void let_go(void *data, pid_t pid, const char *name, const char *why)
{
	struct run *run = data;

	if (!run->notices.quiet)
		notice_unprotected(&run->notices, pid, name, why);
}

static void ended(void *data, pid_t tid, int status)
{
	struct run *run = data;

	steward_ended(run->steward, tid, status);
}

static void command_gone(void *data)
{
	struct run *run = data;

	notice_withdraw(&run->notices);
}

/* The command runs either way: going without protection must be no worse than never having it. */
static void protect(struct run *run, char *const *except, const char *program)
{
	struct tracer_client client = { .except = except,
					.decide_ms = run->settings.engine.deadline_ms +
						     run->settings.handler_deadline_ms,
					.data = run,
					.prepare = prepare,
					.decide = decide,
					.let_go = let_go,
					.ended = ended,
					.command_gone = command_gone };
	const char *obstacle = tracer_launch(&client);
	char why[TEXT_MAX];

	if (!obstacle)
		return;
	snprintf(why, sizeof(why), "cannot be traced, so it runs unprotected: %s", obstacle);
	notice_unprotected(&run->notices, getpid(), basename(program), why);
}

int verb_run(int argc, char **argv)
{
	static struct run run = { .settings = SETTINGS_DEFAULTS };
	char *except[argc], **command = parse(&run, argc, argv, except);

	if (!command)
		return help();
	if (run.settings.engine.mode != MODE_OFF)
		protect(&run, except, command[0]);
	execvp(command[0], command);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", TEXT(command[0]));
}
