/* SPDX-License-Identifier: GPL-2.0-only */
/* A way out in the terms that strategies think in: some calls, and then a raise or a return. */
#ifndef STRATEGY_PLAN_H
#define STRATEGY_PLAN_H

#include "context/hoard.h"

enum {
	PLAN_MAX_STEPS = 6,
	PLAN_MAX_TEXT = 160,
	PLAN_MAX_MENDS = 2,
};

enum argument_kind {
	ARGUMENT_NUMBER,
	ARGUMENT_TEXT, /* the plan's text, as a C string */
	ARGUMENT_STRING, /* the same, as a std::string */
	ARGUMENT_ACTION, /* the incident's repairer, as a struct sigaction */
	ARGUMENT_SCRATCH, /* room for one object, the same in each step */
	ARGUMENT_RESULT, /* of the earlier step @number */
};

struct argument {
	enum argument_kind kind;
	uint64_t number;
};

enum step_kind {
	STEP_CALL,
	STEP_SYSCALL, /* @function is its number, and it takes at most three arguments */
	STEP_STORE, /* of the second argument at the first */
};

struct step {
	enum step_kind kind;
	uint64_t function;
	struct argument args[ARCH_ARGUMENTS];
};

struct plan {
	struct step steps[PLAN_MAX_STEPS];
	unsigned int step_count;
	char text[PLAN_MAX_TEXT]; /* empty for the context's message */

	/*
	 * With @raises, the last step never returns, and to an unwinder it was called from @frame.
	 * Otherwise @frame's callee is made to return @value. Either way the steps run on top of
	 * the whole stack, so whatever they follow into its frames is still there.
	 */
	bool raises;
	unsigned int frame;
	int64_t value;
	bool forwards; /* the last step's result is returned in its place */
	const struct regs *next_round; /* if not NULL, @frame goes on with these instead */

	uint64_t releases; /* a mask of the context's holdings */
	struct mend {
		uint64_t address, value;
	} mends[PLAN_MAX_MENDS]; /* pointers that the discarded frames would have put back */
	unsigned int mend_count;
	const struct hoard *closes; /* descriptors that they would have closed, or NULL */
	uint64_t unblocks; /* signals that they would have unblocked */
	bool hangs_up; /* on @client, before all else; a batch job's is its standard output */
	int client;
	bool clears_input; /* all that has been typed ahead on @terminal, as Ctrl-C does */
	int terminal;
	bool clears_output; /* the start of a line that stdout holds, which a crash would lose too */
	int tells; /* our message, on this standard descriptor; or 0 */
	bool skips_line; /* the rest of the line that stdin is in, but for its end */
};

/* Whether it is a return that discards every turn of the recursion which begins at @outermost. */
static inline bool plan_skips_turns(const struct plan *plan, unsigned int outermost)
{
	return !plan->raises && plan->frame >= outermost;
}

/*
 * Returns false if the task lacks something that the patch would need. Sets *@frames to the number
 * of signal frames that its steps are chained by.
 */
bool plan_lower(struct context *context, const struct plan *plan, struct patch *patch,
		unsigned int *frames);

#endif
