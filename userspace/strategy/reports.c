// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where C code has no exceptions, it fails by `report(state, "what went wrong"); return FAILED;`
 * or by `return report(state, "what went wrong");`. We can do either.
 */
#include <stdlib.h>
#include <string.h>

#include "code/flow.h"
#include "strategy/leads.h"
#include "strategy/strategy.h"

enum {
	MAX_REPORTERS = 4,
	MAX_FORWARDS = 2,
	MAX_ERROR_PATH = 120, /* of struct flow's reach, from a report to the function's end */
	MARKER = 12345,
};

/* What follows a report, if it is an error path: a short way to the function's end. */
static bool gives_up_after(struct context *context, const struct mention *mention,
			   struct flow *flow)
{
	if (!mention->after) {
		*flow = (struct flow){ .returns = true, .passed = true };
		return true;
	}
	*flow = flow_after(&context->program, mention->after, -1, constant(MARKER));
	return !flow->loops && flow->returns && flow->reach <= MAX_ERROR_PATH;
}

static bool is_in_callee(struct context *context, const struct mention *mention, unsigned int frame)
{
	const struct frame *callee = context_frame(context, frame - 1);

	return mention->function == (frame_function(&context->program, callee) ?: frame_pc(callee));
}

static bool has_subject(const struct candidates *list, uint64_t subject)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->all[i]->subject == subject)
			return true;
	return false;
}

static void add(struct context *context, const struct lead *lead, struct candidates *list)
{
	struct candidate candidate = lead_candidate(lead, STRATEGY_SBET, WAY_REPORT);

	candidates_add(list, context, &candidate);
}

static int by_votes(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;

	return (int)(b->lead ? b->lead->votes : 0) - (int)(a->lead ? a->lead->votes : 0);
}

void strategy_reporters(struct context *context, struct candidates *list)
{
	const struct leads *leads = leads_of(context, REACH_CALLEES);
	struct mention sorted[LEADS_MAX];
	struct flow flow;

	memcpy(sorted, leads->mentions, sizeof(sorted));
	qsort(sorted, leads->mention_count, sizeof(*sorted), by_votes);
	for (unsigned int i = 0; i < leads->mention_count && list->count < MAX_REPORTERS; i++)
		if (sorted[i].lead && !has_subject(list, sorted[i].lead->subject) &&
		    gives_up_after(context, &sorted[i], &flow))
			add(context, sorted[i].lead, list);
}

void strategy_forwards(struct context *context, unsigned int frame, struct candidates *list)
{
	const struct leads *leads = leads_of_frame(context, frame - 1);
	struct flow flow;

	for (unsigned int i = 0; i < leads->mention_count && list->count < MAX_FORWARDS; i++) {
		const struct mention *mention = &leads->mentions[i];

		if (!mention->lead || !is_in_callee(context, mention, frame) ||
		    has_subject(list, mention->lead->subject) ||
		    !gives_up_after(context, mention, &flow) || !flow.passed || flow.tested)
			continue;
		add(context, mention->lead, list);
		list->all[list->count - 1]->plan.frame = frame;
		list->all[list->count - 1]->plan.forwards = true;
	}
}

struct results strategy_announced(struct context *context, unsigned int frame)
{
	const struct leads *leads = leads_of_frame(context, frame - 1);
	struct results announced = { .count = 0 };
	struct flow flow;

	for (unsigned int i = 0; i < leads->mention_count; i++)
		if (is_in_callee(context, &leads->mentions[i], frame) &&
		    gives_up_after(context, &leads->mentions[i], &flow) && !flow.passed &&
		    flow.results.count == 1 && !flow.results.others)
			results_add(&announced, flow.results.values[0]);
	return announced;
}
