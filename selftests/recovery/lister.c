// SPDX-License-Identifier: GPL-2.0-only
/* A filter that prints everything on standard error: each line's answer, and then a count. */
#include "victim.h"

static long value;

KEPT static void complain(const char *reason)
{
	fprintf(stderr, "error: %s\n", reason);
}

KEPT static int look_up(long key)
{
	if (key > 1000) {
		complain("that key is too large");
		return -1;
	}
	value = *find(key);
	return 0;
}

/* It answers whether or not it has a new value. */
KEPT static void answer(long key)
{
	if (look_up(key) >= 0)
		served = fflush(stdout) + fflush(stderr);
	fprintf(stderr, "value %ld\n", value);
	served++;
}

int main(void)
{
	int count = 0;

	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		if (*line >= '0' && *line <= '9')
			answer(strtol(line, NULL, 10));
		fprintf(stderr, "lines: %d\n", ++count);
	}
	return 0;
}
