// SPDX-License-Identifier: GPL-2.0-only
#include "commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *find(const struct command *command, const char *name)
{
	for (; command && command->name; command++)
		if (!strcmp(name, command->name))
			return command;
	return NULL;
}

const struct command *command_parse(char *line, long *argument)
{
	char *name = strsep(&line, " \n");

	*argument = line ? strtol(line, NULL, 10) : 0;
	return find(commands, name) ?: find(more_commands, name);
}

char *command_read(void)
{
	static char line[256];

	fputs("> ", stdout);
	fflush(stdout);
	return fgets(line, sizeof(line), stdin);
}
