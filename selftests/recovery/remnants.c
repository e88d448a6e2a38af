// SPDX-License-Identifier: GPL-2.0-only
/* remnants STYLE: a calculator in which a failed command leaves something that comes out later. */
#include <setjmp.h>
#include <stdbool.h>

#include "victim.h"

static bool unfinished;

/* It faults only once, so a repeat of the command shows what is left of the first try. */
KEPT static void parse(long key)
{
	static int tries;
	bool complains = unfinished;

	unfinished = true;
	printf("value %ld\n", *find(key ?: !!tries++));
	if (complains && !key)
		puts("a parenthesis is missing");
	unfinished = false;
}

KEPT static void lags(long key)
{
	parse(key);
	served++;
}

KEPT static void report(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	served++;
}

KEPT static int pop(long key, long *value)
{
	if (key > 1000) {
		report("the key is too large");
		return -2;
	}
	*value = *find(key);
	return 0;
}

static void falls_back(long key)
{
	long value;

	if (pop(key, &value) < 0)
		puts("nil");
	else
		printf("value %ld\n", value);
}

static jmp_buf top;

KEPT __attribute__((noreturn)) static void dump_and_raise(const char *why)
{
	FILE *dump = fopen("dump", "w");

	fputs(why, dump);
	fclose(dump);
	puts("value lost");
	longjmp(top, 1);
}

KEPT static void dumps(long key)
{
	if (key > 1000)
		dump_and_raise("the key is too large");
	printf("value %ld\n", *find(key));
	served++;
}

static char pending[64];

KEPT static void append_answer(long key)
{
	strcpy(pending, "value");
	sprintf(pending + strlen(pending), " %ld\n", *find(key));
	served++;
}

/* It has a buffer of its own, which it empties before it prompts on standard error. */
static void buffers(void)
{
	char line[64];

	while (fputs("> ", stderr) >= 0 && fgets(line, sizeof(line), stdin)) {
		if (*line != '\n')
			append_answer(*line - '0');
		fputs(pending, stdout);
		fflush(stdout);
		*pending = '\0';
	}
}

static const struct style styles[] = {
	{ "lags", lags },
	{ "falls-back", falls_back },
	{ "dumps", dumps },
	{ NULL },
};

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "buffers"))
		buffers();
	setjmp(top);
	return calculate(styles, argv[1]);
}
