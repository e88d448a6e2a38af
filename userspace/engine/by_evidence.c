// SPDX-License-Identifier: GPL-2.0-only
/* The default ranking's search. Each stage can only do as well as the one before, so it ends early. */
#include <string.h>
#include <unistd.h>

#include "engine/stages.h"
#include "ranking/flaws.h"
#include "strategy/strategy.h"

static bool is_reported(const struct search *search)
{
	const struct candidate *best = search->best;

	return best && best->grade == GRADE_REPORTED &&
	       (best->outcome->ending != ENDING_EXITS || best->rollback ||
		(search->scene.surveyed && !search->scene.loop));
}

/* After an overflow a trial is dear, so a handler that takes the error in silence will do. */
bool search_is_over(const struct search *search)
{
	return is_reported(search) || trials_are_late(&search->trials) ||
	       (search->best && search->best->plan.raises && search->scene.recursion &&
		search->scene.loop);
}

static stage_fn *const stages[] = {
	try_profiles,	    try_near_errors,	 try_far_errors,    judge_unheard,
	try_silent_raisers, try_returns,	 try_line_restarts, try_far_errors_late,
	try_jumps,	    try_flagged_returns, try_quitters,	    try_distant_errors,
	try_interrupts,	    try_next_round,	 try_mends,	    try_unclean_returns,
};

/* The C++ library calls the program back only for a stream's buffer or its locale. */
static bool is_in_stream(struct context *context)
{
	for (unsigned int i = context->first + 1; i + 1 < context->stack.count; i++)
		if (program_role(&context->program, frame_site(context_frame(context, i))) ==
			    MODULE_CXX &&
		    !context_in_runtime(context, i + 1))
			return true;
	return false;
}

/* Only a terminal can be made to drop the rest of the line that a line editor has given up. */
static bool edits_piped_line(struct context *context)
{
	const struct descriptor *input = descriptors_get(&context->descriptors, STDIN_FILENO);
	struct candidates restarts = { .count = 0 };

	if (input && (input->kind == DESCRIPTOR_PIPE || input->kind == DESCRIPTOR_FILE))
		strategy_line_restarts(context, &restarts);
	return restarts.count;
}

static void describe_scene(struct search *search)
{
	struct context *context = search->context;
	struct scene *scene = &search->scene;

	holdings_find(context);
	for (unsigned int i = 0; i < context->holdings.count; i++) {
		const struct holding *holding = &context->holdings.all[i];

		uint64_t *masks[] = { &scene->locks, &scene->locks, &scene->tallies,
				      &scene->anchors, &scene->depths };

		*masks[holding->kind] |= 1UL << i;
		scene->call_locks |= (uint64_t)(holding->in_call && holding->kind == HOLDING_OWNED)
				     << i;
		scene->anchor_frames[i] = holding->frame;
	}
	scene->in_runtime = context->first && !context_is_raised(context);
	scene->in_stream = is_in_stream(context);
	scene->mid_line = edits_piped_line(context);
	scene->traced_client = NO_CLIENT;
	scene->main_process = context->incident->main_process;
	scene->persists = descriptors_persist(&context->descriptors);
	scene->takes_keys = descriptors_take_keys(&context->descriptors);
	scene->serves = descriptors_serve(&context->descriptors);
	scene->locks_files = !scene->serves && descriptors_lock(&context->descriptors);

	scene->aborted = !(search->settings->faults & BIT(context->fault));
	scene->abandons_libc = context_runtime_recurses(context) && !context->fails;
	scene->floor = context->fault == FAULT_STACK ? context->first : 0;
	scene->recursion = context->recursion;
	scene->lender = context->lender;
	scene->hoards = hoard_is_likely(context);
	scene->message = context->message;
	scene->cause = strerrordesc_np(fault_errnos[context->fault]);
}

/* A runtime that took its own error and was left in a muddle would be no better off by cruder means. */
static bool runtime_is_muddled(const struct search *search)
{
	for (unsigned int i = 0; i < search->tried.count; i++) {
		const struct candidate *other = search->tried.all[i];

		if (other->way == WAY_PROFILE && other->outcome->reads_input &&
		    !is_ready(other->outcome, &search->scene))
			return true;
	}
	return false;
}

static void run_stages(struct search *search)
{
	uint64_t site = context_site(search->context);
	const struct winner *last = winners_find(site);

	/* In a server, the other trials are also what shows who else would hear of the operation. */
	if (last && (last->raises || !search->scene.serves)) {
		search->only = last;
		stages[last->stage](search);
		search->only = NULL;
		if (search->best)
			return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(stages) && !search_is_over(search); i++) {
		const struct candidate *before = search->best;

		stages[i](search);
		if (search->best && search->best != before)
			winners_note(search->context, site, i, search->best);
		if (runtime_is_muddled(search)) {
			try_mends(search);
			return;
		}
	}
}

void search_by_evidence(struct search *search)
{
	describe_scene(search);
	run_stages(search);

	/* A later trial may have shown what an earlier choice leaves undone. */
	if (search->best) {
		struct judgement last = grade_candidate(search->best, &search->scene);

		search->best->grade = last.grade;
		search->best->reason = last.reason;
		if (last.grade < GRADE_DROPPED)
			search->best = NULL;
	}
}
