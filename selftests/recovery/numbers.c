// SPDX-License-Identifier: GPL-2.0-only
/* numbers: a calculator whose errors have numbers, and no texts. */
#include <setjmp.h>

#include "victim.h"

static jmp_buf top;

/* It returns for what is only a warning. */
KEPT static void fail_with(int code)
{
	fprintf(stderr, "E%d\n", code);
	if (code > 1)
		longjmp(top, 1);
}

int main(void)
{
	setjmp(top);
	for (long key; ask(&key);) {
		if (key > 1000)
			fail_with(7);
		if (!served)
			printf("value %ld\n", *find(key));
	}
	return 0;
}
