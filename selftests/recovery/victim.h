/* SPDX-License-Identifier: GPL-2.0-only */
/* What the victims of the recovery tests share. Their one bug is to trust find(). */
#ifndef RECOVERY_VICTIM_H
#define RECOVERY_VICTIM_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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

KEPT __attribute__((unused)) static void stay_busy(long ms)
{
	struct timespec began, now;

	clock_gettime(CLOCK_MONOTONIC, &began);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - began.tv_sec) * 1000 + (now.tv_nsec - began.tv_nsec) / 1000000 < ms);
}

/* Prompts, and reads a number, or 1 for a word. Returns 0 at the end of the input. */
__attribute__((unused)) static int ask(long *key)
{
	char line[64];

	fputs("> ", stdout);
	fflush(stdout);
	if (!fgets(line, sizeof(line), stdin))
		return 0;
	*key = *line > '9' ? 1 : strtol(line, NULL, 10);
	served = *line == '\n';
	return 1;
}

struct style {
	const char *name;
	void (*run)(long key);
};

/* Gives each number to the style of that name. The last has no name. */
__attribute__((unused)) static int calculate(const struct style *style, const char *name)
{
	while (style->name && strcmp(style->name, name))
		style++;
	for (long key; style->name && ask(&key);)
		if (!served)
			style->run(key);
	return !style->name;
}

#endif
