// SPDX-License-Identifier: GPL-2.0-only
/*
 * muddles STYLE: a calculator that its error and a made-up 0 leave in the same muddle, so that no
 * other trial shows how it should have answered its next line.
 */
#include <assert.h>
#include <stdbool.h>

#include "raiser.h"

static volatile bool muddled;

static void finishes(long key)
{
	puts("value 0");
}

static void complains(long key)
{
	if (!served)
		fputs("the table is locked\n", stderr);
}

static void rambles(long key)
{
	while (!served)
		puts("the stack is empty");
}

KEPT static int look_up(long key)
{
	long value;

	if (key > 1000)
		return -1;
	value = *find(key);
	muddled = !value;
	return value;
}

/* In its muddle it is inside a quotation, and prompts for the rest. */
static void quotes(void)
{
	char line[64];

	while (fputs(muddled ? "..." : "> ", muddled ? stderr : stdout), fflush(stdout),
	       fgets(line, sizeof(line), stdin)) {
		int value = muddled || *line == '\n' ? 0 : look_up(*line > '9' ? 1 : *line - '0');

		if (value < 0) {
			muddled = true;
			fputs("there is no such key\n", stderr);
		} else if (!muddled && *line != '\n') {
			printf("value %d\n", value);
		}
	}
	exit(0);
}

KEPT static void begin_command(void)
{
	assert(!muddled);
	muddled = true;
}

KEPT static void answer(long key)
{
	begin_command();
	assert(key);
	muddled = false;
	printf("value %ld\n", 7 * key);
}

/* In its muddle it fails another assertion, which ends in the same abort(). */
static void insists(void)
{
	for (long key; ask(&key);)
		if (key == 1)
			puts("there is no such command");
		else if (!served)
			answer(key);
	exit(0);
}

KEPT static void lengthen(long key)
{
	static int length, failures;
	bool unfinished = muddled;

	muddled = true;
	key = *find(key ?: failures++);
	printf("value %ld%.*s\n", key, length++, "++++++++");
	if (unfinished)
		puts("the last command is unfinished");
	muddled = false;
}

/* It fails only once, and no two answers are alike. */
static void grows(void)
{
	setjmp(top);
	for (long key; ask(&key);)
		if (!served)
			lengthen(key);
	exit(0);
}

static const char *trouble;

KEPT static void note_trouble(const char *why)
{
	trouble = why;
}

KEPT static int fetch(long key, long *value)
{
	static int failures;

	if (muddled)
		return -1;
	if (key > 1000) {
		note_trouble("the key is too large");
		return -1;
	}
	muddled = true;
	*value = *find(key ?: failures++);
	assert(*value);
	muddled = false;
	return 0;
}

/* It fails only once, and then refuses every line in the same words. */
static void sticks(void)
{
	for (long key, value; ask(&key);)
		if (served)
			continue;
		else if (fetch(key, &value))
			fprintf(stderr, "error: %s\n", trouble ?: "it cannot be done");
		else
			printf("value %ld\n", value);
	exit(0);
}

KEPT static void end_prompt(char *prompt, long key)
{
	prompt[2] = *find(key) ? '\0' : prompt[2];
}

/* Its prompt is built anew for each line, in memory that held a pointer. */
static void garbles(void)
{
	char line[64] = "\n", prompt[8];

	do {
		long key = *line > '9' || *line == '\n' ? 1 : *line - '0';

		if (key && *line != '\n')
			printf("value %ld\n", 7 * key);
		strcpy(prompt, "> \xc8\x16U");
		end_prompt(prompt, key);
		fputs(prompt, stdout);
	} while (!fflush(stdout) && fgets(line, sizeof(line), stdin));
	exit(0);
}

static const struct style styles[] = {
	{ "finishes", finishes },
	{ "complains", complains },
	{ "rambles", rambles },
	{ "never-ends", finishes },
};

int main(int argc, char **argv)
{
	static const struct style *style = styles;

	if (!strcmp(argv[1], "quotes"))
		quotes();
	if (!strcmp(argv[1], "insists"))
		insists();
	if (!strcmp(argv[1], "grows"))
		grows();
	if (!strcmp(argv[1], "sticks"))
		sticks();
	if (!strcmp(argv[1], "garbles"))
		garbles();
	while (strcmp(style->name, argv[1]))
		style++;
	if (setjmp(top))
		while (!strcmp(argv[1], "never-ends"))
			fputs("  called from here\n", stderr);
	for (long key, value; ask(&key);) {
		if (muddled) {
			style->run(key);
			muddled = style->run != finishes;
		} else if (!served) {
			muddled = true;
			value = get_value(key);
			muddled = !value;
			printf("value %ld\n", value);
		}
	}
	return 0;
}
