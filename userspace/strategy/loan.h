/* SPDX-License-Identifier: GPL-2.0-only */
/* Room for a thread that has run out of stack. */
#ifndef STRATEGY_LOAN_H
#define STRATEGY_LOAN_H

#include "context/context.h"

struct loan {
	struct patch_loan stack;
	struct patch_loan guard; /* opened for a moment, where the stack cannot be extended */
	uint64_t top; /* where a patch's calls may begin */
};

/* With @finishes, the interrupted code needs room straight below its frames. */
bool loan_find(struct context *context, bool finishes, struct loan *loan);

#endif
