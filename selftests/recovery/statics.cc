// SPDX-License-Identifier: GPL-2.0-only
/* A calculator that faults while it makes a static, which its next command needs too. */
#include "victim.h"

KEPT static void print_value(long key)
{
	if (key != 2) {
		static long unit = *find(!!key);

		printf("value %ld\n", unit * key);
	} else {
		puts("value 14");
	}
}

int main()
{
	for (long key; ask(&key); served = 0)
		if (!served)
			print_value(key);
}
