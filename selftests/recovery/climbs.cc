// SPDX-License-Identifier: GPL-2.0-only
/* climbs STYLE: a calculator whose runaway recursion takes longer to undo than any trial lasts. */
#include <stdexcept>
#include <unistd.h>

#include "victim.h"

enum {
	TURN_BYTES = 4096, /* so that there are about 2,000 turns */
};

static long turns_per_nap = 100;

/* A trial ends at its ninth sleep, however fast the machine is. */
struct turn {
	volatile char locals[TURN_BYTES];
	long level;

	explicit turn(long level) : level(level)
	{
		*locals = 0;
	}
	~turn()
	{
		if (level % turns_per_nap == turns_per_nap - 1)
			usleep(1);
	}
};

KEPT static void throws(long key, long level)
{
	turn own(level);

	if (key < 0)
		throws(key, level + 1);
	else
		printf("value %ld\n", *find(key));
}

KEPT static int fails(long key, long level)
{
	turn own(level);

	if (key > 1000 || (key < 0 && fails(key, level + 1) < 0))
		return -1;
	served = printf("value %ld\n", *find(key)) + fflush(stdout) + fflush(stderr);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 2)
		turns_per_nap = 2;
	for (long key; ask(&key); served = 0) {
		try {
			if (!served && !strcmp(argv[1], "throws"))
				throws(key, 0);
			else if (!served && fails(key, 0) < 0)
				fputs("error: it has failed\n", stderr);
		} catch (const std::exception &error) {
			fprintf(stderr, "error: %s\n", error.what());
		}
	}
}
