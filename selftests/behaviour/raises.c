// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdio.h>

#include "commands.h"

static jmp_buf top_level;

static __attribute__((noinline, noreturn)) void fail(const char *message)
{
	fprintf(stderr, "victim: %s\n", message);
	longjmp(top_level, 1);
}

static __attribute__((noinline)) void execute(char *line)
{
	long argument, answer;
	const struct command *command = command_parse(line, &argument);

	if (!command)
		fail("no such command");
	if (command->run(argument, &answer) < 0)
		fail("bad argument");
	printf("%ld\n", answer);
}

int main(void)
{
	char *line;

	if (setjmp(top_level))
		after_failure();
	while ((line = command_read()))
		execute(line);
	return 0;
}
