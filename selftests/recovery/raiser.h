/* SPDX-License-Identifier: GPL-2.0-only */
/* For victims that report an error and jump back to their loop, which sets @top. */
#ifndef RECOVERY_RAISER_H
#define RECOVERY_RAISER_H

#include <setjmp.h>

#include "victim.h"

static jmp_buf top;

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	longjmp(top, 1);
}

KEPT __attribute__((unused)) static long get_value(long key)
{
	if (key > 1000)
		raise_error("the key is too large");
	return *find(key);
}

#endif
