// SPDX-License-Identifier: GPL-2.0-only
/* reader [-polls|-quiet]: a calculator that reads ahead into a buffer of its own, up to "quit". */
#include <poll.h>
#include <unistd.h>

#include "victim.h"

static int polls, quiet;

static char *next_line(void)
{
	static char buffer[4096], *at = buffer, *end = buffer;
	char *line;

	if (at == end) {
		if (polls)
			poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, -1);
		at = buffer;
		end = buffer + read(STDIN_FILENO, buffer, sizeof(buffer) - 1);
	}
	line = at;
	at = at < end ? strchr(at, '\n') : NULL;
	return at++ ? line : NULL;
}

KEPT static void print_value(long key)
{
	served = *find(key);
	if (key || !quiet)
		printf("value %d\n", served);
	served++;
}

int main(int argc, char **argv)
{
	polls = argc > 1 && !strcmp(argv[1], "-polls");
	quiet = argc > 1 && !polls;
	setbuf(stdout, NULL);
	for (char *line;
	     fputs("> ", quiet ? stderr : stdout), (line = next_line()) && *line != 'q';)
		if (*line >= '0' && *line <= '9')
			print_value(strtol(line, NULL, 10));
	return 0;
}
