// SPDX-License-Identifier: GPL-2.0-only
/* A calculator on GNU Readline, whose completion faults, as do "!", which ends the line, and "4". */
#include <stdio.h>

#include <readline/readline.h>

#include "victim.h"

static char *complete(const char *word, int earlier)
{
	char *match;

	return !earlier && asprintf(&match, "%ld", *find(0)) > 0 ? match : NULL;
}

static int accept_and_fault(int count, int key)
{
	rl_newline(count, key);
	return *find(0);
}

static int read_key(FILE *input)
{
	int key = rl_getc(input);

	served = *find(key != '4');
	return key;
}

int main(void)
{
	rl_getc_function = read_key;
	rl_bind_key('!', accept_and_fault);
	rl_completion_entry_function = complete;
	for (char *line; (line = readline("> ")); free(line))
		if (atol(line))
			printf("value %ld\n", *find(atol(line)));
}
