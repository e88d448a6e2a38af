// SPDX-License-Identifier: GPL-2.0-only
/*
 * Undoing thousands of turns of a recursion can take longer than any trial may. If a way out is
 * seen to be at that work, its trials take a shortcut, for what comes after. The patch takes none.
 */
#include "engine/search.h"
#include "ranking/flaws.h"
#include "ranking/speech.h"
#include "strategy/strategy.h"
#include "trial/output.h"

enum {
	GLANCE_PERCENT = 3, /* of the deadline */
	MAX_TRIALS_TO_CLIMB = 50, /* at the pace that its trial has shown */
	TURNS_LEFT = 3,
};

uint64_t search_wrapped_raiser(struct search *search, const struct candidate *candidate)
{
	return search->scene.depths && candidate->way == WAY_RAISER ?
		       strategy_wrapped_raiser(search->context, candidate->subject) :
		       0;
}

/* The frame that is at the same call as @frame, a few turns from the recursion's start; or 0. */
static unsigned int find_late_turn(struct context *context, unsigned int frame)
{
	unsigned int turns = 0;

	for (unsigned int i = context->recursion; i >= STACK_MAX_FRAMES / 2; i--)
		if (frame_pc(context_frame(context, i)) ==
			    frame_pc(context_frame(context, frame)) &&
		    ++turns == TURNS_LEFT)
			return i;
	return 0;
}

/* An exception passes through any frame, so it may be thrown from the turn that follows. */
unsigned int search_short_frame(struct search *search, const struct candidate *candidate)
{
	unsigned int frame = candidate->plan.frame, late = 0;
	unsigned int last = candidate->way == WAY_THROW ? STACK_MAX_FRAMES / 2 - 1 : frame;

	if (!search->slow_climb || candidate->goes_all_the_way || frame >= STACK_MAX_FRAMES / 2 ||
	    (candidate->plan.raises && candidate->way != WAY_THROW))
		return 0;
	for (; frame <= last && !late; frame++)
		late = find_late_turn(search->context, frame);
	return late;
}

/* An exception's search for a handler moves no stack pointer. */
static bool is_climbing(struct context *context, const struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome;
	uint64_t from = frame_sp(context_frame(context, candidate->plan.frame));
	uint64_t span = frame_sp(context_frame(context, context->recursion)) - from;

	return outcome->ending == ENDING_TIMEOUT && !outcome->stored &&
	       output_is_silent(&outcome->shown, &no_text, context->message) &&
	       candidate->plan.frame < context->recursion &&
	       (candidate->way == WAY_THROW ||
		outcome->sp - from - span / MAX_TRIALS_TO_CLIMB < span);
}

static bool is_counting_down(const struct outcome *outcome)
{
	return outcome->ending == ENDING_TIMEOUT && outcome->unwinding && !outcome->shown.size;
}

/* Most raisers are soon seen to count a recursion down. One that is not gets its whole share. */
static void glance(struct search *search, struct candidate *candidate)
{
	candidate->percent = GLANCE_PERCENT;
	search_try(search, candidate, false);
	candidate->percent = 0;
	if (candidate->outcome->ending == ENDING_TIMEOUT && !candidate->outcome->told &&
	    !is_counting_down(candidate->outcome))
		search_try(search, candidate, false);
}

void search_try_climb(struct search *search, struct candidate *candidate)
{
	uint64_t wrapped = search_wrapped_raiser(search, candidate);
	const struct outcome *outcome;

	if (wrapped)
		glance(search, candidate);
	else
		search_try(search, candidate, false);
	outcome = candidate->outcome;
	if (wrapped && is_counting_down(outcome)) {
		candidate->stand_in = wrapped;
		search_try(search, candidate, false);
	} else if (!search->slow_climb && is_climbing(search->context, candidate)) {
		search->slow_climb = outcome;
		if (search_short_frame(search, candidate))
			search_try(search, candidate, false);
	}
}

bool search_climbs(struct search *search, const struct candidate *candidate)
{
	struct candidate whole = *candidate;

	if (!search_short_frame(search, candidate))
		return true;
	whole.goes_all_the_way = true;
	search_run(search, &whole, false);
	if (whole.outcome->ending != ENDING_TIMEOUT)
		return ends_alike(candidate->outcome, whole.outcome, &search->scene);
	return is_climbing(search->context, &whole) &&
	       whole.outcome->unwinding == search->slow_climb->unwinding;
}
