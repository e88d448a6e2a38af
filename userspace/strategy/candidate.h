/* SPDX-License-Identifier: GPL-2.0-only */
/* One way out: its plan, what the code says of it, and what its trial showed. */
#ifndef STRATEGY_CANDIDATE_H
#define STRATEGY_CANDIDATE_H

#include "strategy/plan.h"
#include "trial/outcome.h"

enum {
	CANDIDATES_MAX = 192
};

enum way {
	WAY_PROFILE,
	WAY_RAISER,
	WAY_THROW,
	WAY_JUMP,
	WAY_RETURN,
	WAY_REPORT, /* a return, after a call of the function that the program reports errors with */
	WAY_CONTINUE, /* with the next round of the loop that reads commands */
	WAY_INTERRUPT, /* a call of its handler of SIGINT, and a return if that does not jump */
};

/* How far a runtime undoes what a failed operation has done. */
enum rollback {
	ROLLBACK_NO,
	ROLLBACK_HANDLERS, /* its programs expect an error from any call */
	ROLLBACK_YES,
	ROLLBACK_COUNT,
};

/* What the callers make of a returned value. */
struct fate {
	bool own; /* the callee returns it too */
	bool announced; /* and does so straight after a message */
	bool unused;
	bool tested; /* a caller branches on it */
	bool only_tested; /* and the first does nothing else with it */
	bool gives_up; /* and then has much less ahead than it has with @rival */
	int32_t rival;
	/* Up to this frame, none goes on with a loop, and none takes a result for data. */
	unsigned int clean_to;
};

/* The callee returns the value, and a caller gives up on it, or it looks like an error code. */
static inline bool fate_is_failure(const struct fate *fate, int64_t value)
{
	return fate->own &&
	       (fate->gives_up || (fate->tested && value < 0) || (value && fate->announced));
}

struct candidate {
	enum strategy strategy;
	enum way way;
	struct plan plan;
	uint64_t subject; /* the function that is called, jumped into or returned from */
	unsigned int handler; /* of a raise: the frame that is expected to take it */
	const char *runtime; /* the name of a profile */
	bool has_message;
	bool restarts_line; /* so the rest of the old one must not be read */
	enum rollback rollback;
	unsigned int percent; /* of the deadline, for its trial; 0 for what its kind gets */
	uint64_t stand_in; /* the raiser that a slow one ends in, which trials call in its place */
	bool goes_all_the_way; /* its trial leaves out no turn of a recursion */
	bool jumps,
		quits; /* the code says that this raiser leaves by a jump, or ends the process */
	bool lends; /* it is a probe that gets past later faults, as in struct trial */
	bool can_return; /* the code says so of this raiser */
	bool nearest; /* it returns from the innermost function that can be returned from */
	bool misreads; /* its sequels have shown that, so it is no witness for another */
	struct fate fate;
	struct outcome *outcome; /* NULL until it has been tried */
	const struct outcome
		*rival; /* of the same return with the other value, or with no report */
	enum grade grade;
	const char *reason;
};

struct candidates {
	struct candidate *all[CANDIDATES_MAX];
	unsigned int count;
};

/* Appends a copy that lasts as long as @context. Returns it, or NULL if the list is full. */
struct candidate *candidates_add(struct candidates *list, struct context *context,
				 const struct candidate *candidate);

#endif
