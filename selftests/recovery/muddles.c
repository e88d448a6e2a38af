// SPDX-License-Identifier: GPL-2.0-only
/*
 * muddles STYLE: a calculator that its error and a made-up 0 leave in the same muddle, so that no
 * other trial shows how it should have answered its next line.
 */
#include <stdbool.h>

#include "raiser.h"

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

static const struct style styles[] = {
	{ "finishes", finishes },
	{ "complains", complains },
	{ "rambles", rambles },
	{ "never-ends", finishes },
};

int main(int argc, char **argv)
{
	static const struct style *style = styles;
	static volatile bool muddled;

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
