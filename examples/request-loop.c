// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * request-loop: answers one request on each line: "divide A B", "length KEY" or "triangle N".
 *
 * Each has a bug: a divisor of 0, an unknown key, a negative number. Alone, the program dies of
 * them. Under `reprieve run --` or the daemon, the reprieve_try() in main() gets the crash as an
 * error, and the next request is served.
 */
#include <reprieve.h>
#include <stdio.h>
#include <string.h>

static const char *lookup(const char *key)
{
	static const char *const table[][2] = { { "colour", "green" }, { "shape", "oval" } };

	for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++)
		if (!strcmp(key, table[i][0]))
			return table[i][1];
	return NULL;
}

static long triangle(long n)
{
	/* Volatile, or the compiler would make a loop of the recursion. */
	volatile long rest = n ? triangle(n - 1) : 0;

	return n + rest;
}

static void serve(void *line)
{
	char key[32];
	long a, b;

	if (sscanf(line, "divide %ld %ld", &a, &b) == 2)
		printf("%ld\n", a / b);
	else if (sscanf(line, "length %31s", key) == 1)
		printf("%zu\n", strlen(lookup(key))); /* NOLINT: the bug */
	else if (sscanf(line, "triangle %ld", &a) == 1)
		printf("%ld\n", triangle(a));
	else
		printf("unknown request\n");
}

int main(void)
{
	struct reprieve_error error;
	char line[256];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin))
		if (reprieve_try(serve, line, &error))
			printf("%s: %s\n", error.name, error.message);
	return 0;
}
