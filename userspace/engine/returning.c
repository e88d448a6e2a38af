// SPDX-License-Identifier: GPL-2.0-only
/* The stage that tries early returns, from the inside out, with a report and without. */
#include <sys/param.h>

#include "context/libc.h"
#include "engine/stages.h"
#include "ranking/speech.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

enum {
	MAX_RETURN_FRAMES = 32,
	TOP_OF_RECURSION = 6,
	MAX_FLAGGED_FRAMES = 3,
	MAX_REPORTS = 20,
	MAX_MISSES = 2, /* of one reporter, whose message did not come out */
};

struct returns {
	struct search *search;
	struct candidates reporters;
	bool reporters_known;
	bool unwinds_slowly; /* a recursion whose turns each give up takes longer than a trial may */
	unsigned int reports, misses[CANDIDATES_MAX];
};

/* The same return, after the program has been told of an error in its own way. */
static void try_reports(struct returns *returns, const struct candidate *plain)
{
	struct search *search = returns->search;
	struct candidates list = { .count = 0 };

	if (!(search->settings->strategies & BIT(STRATEGY_SBET)) ||
	    (search->scene.loop && plain->outcome->ending == ENDING_EXITS &&
	     !scene_is_batch(&search->scene)) ||
	    (scene_is_request(&search->scene, plain->outcome) &&
	     !scene_audience(&search->scene).passed))
		return;
	if (!returns->reporters_known)
		strategy_reporters(search->context, &returns->reporters);
	returns->reporters_known = true;
	for (unsigned int i = 0; i < returns->reporters.count && returns->reports < MAX_REPORTS;
	     i++) {
		struct candidate *candidate;

		if (returns->misses[i] == MAX_MISSES)
			continue;
		candidate = candidates_add(&list, search->context, returns->reporters.all[i]);

		candidate->plan.frame = plain->plan.frame;
		candidate->plan.value = plain->plan.value;
		candidate->fate = plain->fate;
		candidate->rival = plain->outcome;
		returns->reports++;
		search_try(search, candidate, false);
		search_judge(search, candidate, true);
		returns->misses[i] += !candidate->outcome->told;
		if (candidate->grade >= GRADE_DROPPED ||
		    (candidate->outcome->told && search->scene.loop &&
		     !scene_is_batch(&search->scene)) ||
		    trials_are_late(&search->trials))
			return;
	}
}

/* A program that reads its input word by word would go on with the rest of the failed line. */
static void try_without_line(struct search *search, const struct candidate *plain)
{
	struct read_ahead ahead = libc_read_ahead(search->context);
	struct candidates list = { .count = 0 };
	struct candidate *candidate;

	if (ahead.line_end - ahead.next < 2 || !plain->outcome->reads_input ||
	    plain->fate.clean_to < search->scene.loop || search->best)
		return;
	candidate = candidates_add(&list, search->context, plain);
	candidate->outcome = NULL;
	candidate->plan.skips_line = true;
	search_try(search, candidate, false);
	search_judge(search, candidate, true);
}

/* Whether any trial of it could earn a grade. */
static bool may_win(const struct search *search, const struct candidate *candidate)
{
	const struct scene *scene = &search->scene;
	const struct fate *fate = &candidate->fate;

	/* From inside a recursion, only a failure makes every turn give up. */
	if (candidate->plan.frame < scene->recursion)
		return (fate->own && fate->gives_up) ||
		       (scene->hoards && fate_is_failure(fate, candidate->plan.value));
	return fate->unused || fate->gives_up || fate_is_failure(fate, candidate->plan.value) ||
	       (fate->own && fate->tested && !scene->serves) ||
	       (candidate->plan.frame == scene->loop &&
		(fate->only_tested || (fate->own && scene->serves)));
}

static void try_forwards(struct search *search, unsigned int frame)
{
	struct candidates list = { .count = 0 };

	if (!(search->settings->strategies & BIT(STRATEGY_SBET)) ||
	    !strategy_can_return(search->context, frame) || fate_is_unused(search->context, frame))
		return;
	strategy_forwards(search->context, frame, &list);
	for (unsigned int i = 0; i < list.count && !search_is_over(search); i++) {
		search_try_climb(search, list.all[i]);
		search_judge(search, list.all[i], true);
	}
}

/*
 * A drop that is good as it is needs no report, which might only be a warning. Nor does an error
 * of the program's own, if each trial of it loads files.
 */
static bool may_follow_report(const struct candidate *plain)
{
	const struct fate *fate = &plain->fate;

	if (plain->grade == GRADE_REPORTED && plain->outcome->loads)
		return false;
	if (fate->unused)
		return plain->grade < GRADE_DROPPED;
	return fate->gives_up || fate->announced || (fate->own && plain->plan.value);
}

static void try_return(struct returns *returns, struct candidate *candidate)
{
	struct search *search = returns->search;
	struct candidate *tried =
		search_find_return(search, candidate->plan.frame, candidate->plan.value);

	if (tried) {
		tried->fate = candidate->fate;
		tried->strategy = candidate->strategy;
		candidate = tried;
	}
	if (!tried || (search->hoard.high && !tried->plan.closes))
		search_try_climb(search, candidate);
	search_judge(search, candidate, true);
	if (candidate->plan.frame < search->scene.recursion &&
	    candidate->outcome->ending == ENDING_TIMEOUT &&
	    candidate->outcome->rest > candidate->plan.frame + TOP_OF_RECURSION) {
		returns->unwinds_slowly = true;
		return;
	}
	if (candidate->outcome->ending != ENDING_FAULTS && may_follow_report(candidate))
		try_reports(returns, candidate);
	try_without_line(search, candidate);
}

/*
 * With its client hung up on, a request looks the same however it failed. So there the nearest
 * way out wins, which skips the least clean-up. A command's user is better served by a report.
 */
static bool has_enough(const struct search *search)
{
	return search_is_over(search) || (search->best && search->best->plan.hangs_up);
}

/* Within a recursion, one turn gives up as another does. */
static bool repeats_turn(struct context *context, unsigned int frame)
{
	for (unsigned int inner = context->first + 1; inner < frame && frame < context->recursion;
	     inner++)
		if (frame_pc(context_frame(context, inner)) ==
		    frame_pc(context_frame(context, frame)))
			return true;
	return false;
}

static void try_frames(struct search *search, unsigned int from, unsigned int last)
{
	struct context *context = search->context;
	struct returns returns = { search };
	unsigned int frames = 0;

	for (unsigned int frame = from;
	     frame <= last && frames < MAX_RETURN_FRAMES && !has_enough(search);
	     frame++, frames++) {
		struct candidates list = { .count = 0 };

		if (frames == TOP_OF_RECURSION)
			frame = MAX(frame, context->recursion);
		else if (frames == MAX_RETURN_FRAMES - TOP_OF_RECURSION)
			frame = MAX(frame, last - TOP_OF_RECURSION + 1);
		if (search->only ? search->only->place != frame : repeats_turn(context, frame))
			continue;
		try_forwards(search, frame);
		strategy_returns(context, frame, &list);
		for (unsigned int i = 0; i < list.count && !has_enough(search); i++)
			if (search_allows(search, list.all[i]) && may_win(search, list.all[i]) &&
			    !(returns.unwinds_slowly && frame < context->recursion))
				try_return(&returns, list.all[i]);
	}
}

/* Each trial in which thousands of turns close their own files would take half the deadline. */
void try_returns(struct search *search)
{
	struct context *context = search->context;
	unsigned int last;

	search_survey(search);
	last = search->scene.loop ?: context->stack.count - 1;
	if (!search->scene.loop && !search->scene.main_process)
		return;
	if (search->scene.hoards && search->scene.loop && !search->scene.depths &&
	    !search->hoard.high)
		search->hoard = hoard_find(context);
	if (!search->hoard.high) {
		try_frames(search, context->first, last);
		return;
	}
	try_frames(search, context->recursion, last);
	if (!search->best)
		try_frames(search, context->first, context->recursion - 1);
}

void try_unclean_returns(struct search *search)
{
	unsigned int count = search->tried.count;

	search->scene.last_resort = !search->best && !search->only;
	for (unsigned int i = 0; i < count && search->scene.last_resort && !search->best; i++) {
		struct candidate *candidate = search->tried.all[i];

		if (candidate->way == WAY_RETURN && candidate->grade == GRADE_GUESSED &&
		    search_allows(search, candidate) && may_win(search, candidate))
			search_judge(search, candidate, true);
	}
}

void try_next_round(struct search *search)
{
	struct candidates list = { .count = 0 };
	struct round found;

	if (search->best || !(search->settings->strategies & BIT(STRATEGY_CONTINUE)))
		return;
	found = search_find_round(search);
	if (found.frame > search->scene.loop) {
		search_set_loop(search, found.frame);
		try_returns(search);
	}
	if (found.waiter && !search->best)
		strategy_rounds(search->context, found.frame, found.waiter, &list);
	for (unsigned int i = 0; i < list.count && !search->best; i++) {
		struct candidate *round = list.all[i];

		search_try(search, round, false);
		/* A return into the loop's frame has left out only a part of the request. */
		if (scene_is_request(&search->scene, round->outcome) &&
		    round->outcome->ending == ENDING_WAITS)
			search_set_idle(search, round);
		search_judge(search, round, true);
	}
}

/*
 * An interpreter may look for an error only between its steps, by a flag that its reporter sets. Any
 * value will then do, if the report is seen to stop what the value alone goes on to do.
 */
void try_flagged_returns(struct search *search)
{
	struct context *context = search->context;
	struct returns returns = { search };
	unsigned int from = MAX(context->first, context->recursion), frames = 0;

	if (search->scene.serves)
		return;
	for (unsigned int frame = from;
	     frame < search->scene.loop && frames < MAX_FLAGGED_FRAMES && !search->best; frame++) {
		struct candidate *plain;

		if (!strategy_can_return(context, frame) || fate_is_unused(context, frame))
			continue;
		frames++;
		plain = search_return(search, frame, 0, true);
		if (!plain || !plain->outcome->reads_input ||
		    !does_more(plain->outcome, &search->scene))
			continue;
		plain->fate = fate_of(context, frame, 0);
		try_reports(&returns, plain);
	}
}
