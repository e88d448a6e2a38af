// SPDX-License-Identifier: GPL-2.0-only
/* A calculator on GNU Readline, whose completion faults. */
#include <stdio.h>

#include <readline/readline.h>

#include "victim.h"

static char *complete(const char *word, int earlier)
{
	char *match;

	return !earlier && asprintf(&match, "%ld", *find(0)) > 0 ? match : NULL;
}

int main(void)
{
	rl_completion_entry_function = complete;
	for (char *line; (line = readline("> ")); free(line))
		if (atol(line))
			printf("value %ld\n", *find(atol(line)));
}
