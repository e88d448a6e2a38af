// SPDX-License-Identifier: GPL-2.0-only
/* interrupts STYLE: a calculator whose only way to give a command up is Ctrl-C. */
#include <setjmp.h>
#include <signal.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "victim.h"

static sigjmp_buf top;
static volatile sig_atomic_t interrupted;
static volatile long kept;

static void jump(int signal)
{
	siglongjmp(top, 1);
}

static void set_flag(int signal)
{
	interrupted = 1;
}

static void pass_on(int signal)
{
	kill(getppid(), SIGCONT);
	jump(signal);
}

static void quit(int signal)
{
	exit(1);
}

static void ask_what_to_do(int signal)
{
	long answer;

	fputs("go on? ", stdout);
	ask(&answer);
}

static void debug(void)
{
	char line[64];

	do
		fputs("(debug) ", stdout);
	while (!fflush(stdout) && fgets(line, sizeof(line), stdin));
}

KEPT static long get_value(long key)
{
	return *find(key);
}

static void prints(long key)
{
	printf("value %ld\n", get_value(key));
}

static void checks_in_time(long key)
{
	long value = get_value(key);

	if (interrupted)
		puts("you have interrupted me");
	else
		printf("value %ld\n", value);
	interrupted = 0;
}

/* A command with no answer, whose value is stored before the flag is looked at. */
static void checks_too_late(long key)
{
	kept = get_value(key);
	if (interrupted)
		puts("you have interrupted me");
	else if (key)
		printf("value %ld\n", kept);
	interrupted = 0;
}

static const struct {
	const char *name;
	void (*handler)(int signal);
	void (*run)(long key);
} styles[] = {
	{ "jumps", jump, prints },
	{ "purges", jump, prints },
	{ "debugs", jump, prints },
	{ "flags", set_flag, checks_in_time },
	{ "stores", set_flag, checks_too_late },
	{ "ignores", set_flag, prints },
	{ "quits", quit, prints },
	{ "passes-on", pass_on, prints },
	{ "asks", ask_what_to_do, prints },
};

int main(int argc, char **argv)
{
	size_t style = 0;

	while (strcmp(styles[style].name, argv[1]))
		style++;
	signal(SIGINT, styles[style].handler);
	if (sigsetjmp(top, 1)) {
		if (!strcmp(argv[1], "purges"))
			__fpurge(stdin);
		if (!strcmp(argv[1], "debugs"))
			debug();
	}
	for (long key; ask(&key);)
		if (!served)
			styles[style].run(key);
	return 0;
}
