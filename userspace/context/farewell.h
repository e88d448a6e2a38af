/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session that is read from a pipe often ends in a line such as "quit". If the program has read
 * that ahead into a buffer of its own, every trial exits, and none shows where the buffer is.
 */
#ifndef CONTEXT_FAREWELL_H
#define CONTEXT_FAREWELL_H

#include "context/context.h"

enum {
	FAREWELLS_MAX = 8,
	FAREWELL_MAX_SIZE = PROGRAM_OVERLAP,
};

/* Lines that look like it, each without its end. Only a trial without them can tell. */
struct farewells {
	struct {
		uint64_t address, size;
	} all[FAREWELLS_MAX];
	unsigned int count;
};

/* Finds none unless standard input is all that the program can have had its commands from. */
struct farewells farewells_find(struct context *context);

#endif
