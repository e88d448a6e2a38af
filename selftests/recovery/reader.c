// SPDX-License-Identifier: GPL-2.0-only
/*
 * reader [-polls|-quiet|-skips|-cuts]: a calculator that reads ahead into a buffer of its own, up to
 * "quit".
 */
#include <poll.h>
#include <unistd.h>

#include "victim.h"

static int polls, quiet, skips, cuts, spoilt;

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
	if (at && cuts)
		*at = '\0';
	return at++ ? line : NULL;
}

KEPT static void print_value(long key)
{
	served = *find(key);
	if (key || !quiet)
		printf("value %d\n", served);
	served++;
}

/* As a parser's, it is meant to be called before its line is over. */
KEPT static void complain(const char *reason)
{
	fprintf(stderr, "error: %s\n", reason);
	spoilt = 1;
}

KEPT static int print_small_value(long key)
{
	if (key > 1000) {
		complain("that key is too large");
		return -1;
	}
	printf("value %ld\n", *find(key));
	return 0;
}

KEPT static void obey(const char *line)
{
	if (spoilt)
		spoilt = 0;
	else if (*line >= '0' && *line <= '9' && print_small_value(strtol(line, NULL, 10)) < 0)
		fputs("the line has failed\n", stderr);
}

int main(int argc, char **argv)
{
	polls = argc > 1 && !strcmp(argv[1], "-polls");
	skips = argc > 1 && !strcmp(argv[1], "-skips");
	cuts = argc > 1 && !strcmp(argv[1], "-cuts");
	quiet = argc > 1 && !strcmp(argv[1], "-quiet");
	setbuf(stdout, NULL);
	for (char *line;
	     fputs("> ", quiet ? stderr : stdout), (line = next_line()) && *line != 'q';)
		if (skips)
			obey(line);
		else if (*line >= '0' && *line <= '9')
			print_value(strtol(line, NULL, 10));
	return 0;
}
