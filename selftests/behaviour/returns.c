// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "commands.h"

static __attribute__((noinline)) int execute(char *line, long *answer)
{
	long argument;
	const struct command *command = command_parse(line, &argument);

	if (!command || command->run(argument, answer) < 0)
		return -1;
	return 0;
}

int main(void)
{
	char *line;
	long answer;

	while ((line = command_read())) {
		if (execute(line, &answer) < 0) {
			fprintf(stderr, "victim: %s failed\n", line);
			after_failure();
			continue;
		}
		printf("%ld\n", answer);
	}
	return 0;
}
