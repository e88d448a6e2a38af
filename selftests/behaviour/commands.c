// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct command *command_parse(char *line, long *argument)
{
	char *name = strsep(&line, " \n");

	*argument = line ? strtol(line, NULL, 10) : 0;
	for (const struct command *command = commands; command->name; command++)
		if (!strcmp(name, command->name))
			return command;
	return NULL;
}

char *command_read(void)
{
	static char line[256];

	fputs("> ", stdout);
	fflush(stdout);
	return fgets(line, sizeof(line), stdin);
}
