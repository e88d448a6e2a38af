// SPDX-License-Identifier: GPL-2.0-only
/* Early return, of which FER and VOER are two cases. */
#include <stdlib.h>

#include "code/code.h"
#include "code/exits.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

enum {
	MAX_VALUES = 3
};

/* The C library's functions that fault, such as strlen(), have no way to fail. */
bool strategy_can_return(struct context *context, unsigned int frame)
{
	struct program *program = &context->program;
	const struct insn *call;

	if (!frame || frame >= context->stack.count || context_in_runtime(context, frame) ||
	    context_in_runtime(context, frame - 1) || context_frame(context, frame)->interrupted)
		return false;
	call = code_call_before(program, frame_pc(context_frame(context, frame)));
	return call && !call_is_final(program, call);
}

static enum strategy strategy_of(struct context *context, unsigned int frame, int32_t value)
{
	unsigned int inner = context->first + 1;

	if (frame == inner && !value)
		return STRATEGY_FER;
	if (!fate_is_unused(context, frame))
		return STRATEGY_RETURN;
	while (inner < frame &&
	       !(strategy_can_return(context, inner) && fate_is_unused(context, inner)))
		inner++;
	return inner == frame ? STRATEGY_VOER : STRATEGY_RETURN;
}

struct candidate *strategy_return(struct context *context, unsigned int frame, int32_t value,
				  struct candidates *list)
{
	struct candidate candidate = {
		.strategy = STRATEGY_RETURN,
		.way = WAY_RETURN,
		.plan = { .frame = frame, .value = value },
		.subject = frame_site(context_frame(context, frame - 1)),
	};

	return candidates_add(list, context, &candidate);
}

static void add(struct context *context, unsigned int frame, int32_t value, struct fate fate,
		struct candidates *list)
{
	struct candidate *candidate = strategy_return(context, frame, value, list);

	if (candidate) {
		candidate->fate = fate;
		candidate->strategy = strategy_of(context, frame, value);
	}
}

/* By convention an error is negative, and the plainest one is nearest to zero. */
static int by_convention(const void *left, const void *right)
{
	int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;

	return (b < 0) - (a < 0) ?: abs(a) - abs(b);
}

void strategy_returns(struct context *context, unsigned int frame, struct candidates *list)
{
	struct results own, announced, values;
	unsigned int added = 0;

	if (!strategy_can_return(context, frame))
		return;
	if (fate_is_unused(context, frame)) {
		add(context, frame, 0, fate_of(context, frame, 0), list);
		return;
	}
	own = fate_own_values(context, frame);
	qsort(own.values, own.count, sizeof(*own.values), by_convention);
	values = announced = strategy_announced(context, frame);
	for (unsigned int i = 0; i < own.count; i++)
		results_add(&values, own.values[i]);
	for (int32_t value = -1; value <= 1; value++)
		results_add(&values, value);

	/* First those that look like failures; then those that the caller tests at all. */
	for (int pass = 0; pass < 2; pass++) {
		for (unsigned int i = 0; i < values.count; i++) {
			int32_t value = values.values[i];
			struct fate fate = fate_of(context, frame, value);

			fate.announced =
				results_have(&announced, value) && (value || announced.count == 1);
			fate.own = results_have(&own, value) || results_have(&announced, value);
			if (fate_is_failure(&fate, value) == pass)
				continue;
			if (!value || ((fate.tested || fate.announced) && added < MAX_VALUES)) {
				add(context, frame, value, fate, list);
				added++;
			}
		}
	}
}
