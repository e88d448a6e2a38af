/* SPDX-License-Identifier: GPL-2.0-only */
/* What stripped code tells of results: what a function returns, and what a caller makes of it. */
#ifndef CODE_FLOW_H
#define CODE_FLOW_H

#include "code/state.h"

enum {
	RESULTS_MAX = 12,
	FLOW_MAX_CALLEES = 6,
};

/* Small constants, as an int would have them. */
struct results {
	int32_t values[RESULTS_MAX];
	unsigned int count;
	bool others; /* something else may be returned too */
	bool argument; /* the first argument is, as by a function whose result is in memory */
};

/* Every path from one place to the end of its function. */
struct flow {
	struct results results;
	uint64_t callees[FLOW_MAX_CALLEES]; /* whose results are passed on */
	unsigned int callee_count;
	unsigned int reach; /* how much code lies on those paths */
	bool returns;
	bool loops; /* one comes round to the same call, or to an interpreter's dispatch */
	bool passed; /* one returns the marked value */
	bool tested, used, masked; /* as in struct state, on any path */
	uint8_t first_width;
};

bool results_have(const struct results *results, int32_t value);
void results_add(struct results *results, int32_t value);

/* What the function at @address returns, with the results that it passes on. */
const struct results *flow_results(struct program *program, uint64_t address);
/*
 * What follows once the call before @pc has returned @value, which is marked. @frame_pointer is
 * the frame pointer's distance from the stack pointer, or negative if the function has none.
 */
struct flow flow_after(struct program *program, uint64_t pc, int64_t frame_pointer,
		       struct value value);

#endif
