// SPDX-License-Identifier: GPL-2.0-only
// A calculator whose exception is made of strings of its own class.
#include "victim.h"

struct text {
	KEPT text(const char *from)
	{
		snprintf(letters, sizeof(letters), "%s", from);
	}
	char letters[64];
};

struct problem {
	KEPT problem(const text &kind, const text &why) : kind(kind), why(why)
	{
	}
	text kind, why;
};

KEPT static long evaluate(long key)
{
	if (key > 1000)
		throw problem("range", "the key is too large");
	return *find(key);
}

int main()
{
	for (long key; ask(&key);) {
		try {
			if (!served)
				printf("value %ld\n", evaluate(key));
		} catch (const problem &caught) {
			printf("problem: %s\n", caught.why.letters);
		}
	}
}
