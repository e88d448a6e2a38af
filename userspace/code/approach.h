/* SPDX-License-Identifier: GPL-2.0-only */
/* The stretch of a function that every way to one of its calls goes through. */
#ifndef CODE_APPROACH_H
#define CODE_APPROACH_H

#include "process/program.h"

enum {
	APPROACH_MAX_ENTRIES = 5
};

/*
 * Finds the places in that stretch at which it can be entered, the nearest to @call first. Each
 * has more calls ahead of it than the one before. None lies ahead of the loop that leads from
 * @call, or from the instruction at @site, back to @call. Returns their number.
 */
unsigned int approach_entries(struct program *program, uint64_t call, uint64_t site,
			      uint64_t entries[APPROACH_MAX_ENTRIES]);

#endif
