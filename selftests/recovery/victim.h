/* SPDX-License-Identifier: GPL-2.0-only */
/* What the victims of the recovery tests share. Their one bug is to trust find(). */
#ifndef RECOVERY_VICTIM_H
#define RECOVERY_VICTIM_H

#include <stdio.h>
#include <stdlib.h>

/* The compiler may neither inline such a function nor learn what it returns. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

/* A store to it after a call keeps that from being a tail call. */
static volatile int served;

/* Seven times the key, or NULL for 0. */
KEPT __attribute__((unused)) static long *find(long key)
{
	static __thread long value;

	value = 7 * key;
	return key ? &value : NULL;
}

/* Prompts, and reads a number. Returns 0 at the end of the input. */
__attribute__((unused)) static int ask(long *key)
{
	char line[64];

	fputs("> ", stdout);
	fflush(stdout);
	if (!fgets(line, sizeof(line), stdin))
		return 0;
	*key = strtol(line, NULL, 10);
	served = *line == '\n';
	return 1;
}

#endif
