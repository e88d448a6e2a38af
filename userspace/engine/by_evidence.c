// SPDX-License-Identifier: GPL-2.0-only
/* The default ranking's search. Each stage can only do as well as the one before, so it ends early. */
#include <sys/param.h>

#include "context/libc.h"
#include "engine/search.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

enum {
	MAX_RAISERS = 12, /* of one stage */
	MAX_TRIES_OF_ONE = 3,
	MAX_RETURN_FRAMES = 32,
	TOP_OF_RECURSION = 6,
	MAX_REPORTS = 20,
	MAX_MISSES = 2, /* of one reporter, whose message did not come out */
};

static bool is_reported(const struct search *search)
{
	const struct candidate *best = search->best;

	return best && best->grade == GRADE_REPORTED &&
	       (best->outcome->ending != ENDING_EXITS || best->rollback ||
		(search->scene.surveyed && !search->scene.loop));
}

/* After an overflow a trial is dear, so a handler that takes the error in silence will do. */
static bool is_over(const struct search *search)
{
	return is_reported(search) || trials_are_late(&search->trials) ||
	       (search->best && search->best->plan.raises && search->scene.recursion &&
		search->scene.loop);
}

static void try_each(struct search *search, strategy_fn *strategy)
{
	struct candidates list = { .count = 0 };

	strategy(search->context, &list);
	for (unsigned int i = 0; i < list.count && !is_over(search); i++) {
		if (!search_allows(search, list.all[i]))
			continue;
		search_try(search, list.all[i], false);
		search_judge(search, list.all[i], true);
	}
}

static void try_profiles(struct search *search)
{
	if (!(search->settings->strategies & BIT(STRATEGY_PROFILE)))
		return;
	try_each(search, strategy_profiles);
	if (!is_over(search))
		try_each(search, strategy_deeper_profiles);
}

static void try_jumps(struct search *search)
{
	if (search->settings->strategies & BIT(STRATEGY_FTET) && !search->best)
		try_each(search, strategy_jumps);
}

/* Other arguments may mend a raiser that crashed, but not one that led nowhere. */
static bool is_dead_end(const struct search *search, const struct candidate *candidate)
{
	unsigned int tries = 0;

	for (unsigned int i = 0; i < search->tried.count; i++) {
		const struct candidate *other = search->tried.all[i];
		const struct outcome *outcome = other->outcome;

		if (other->subject != candidate->subject || other->way != candidate->way)
			continue;
		tries += outcome->rest > other->plan.frame || (outcome->ending == ENDING_FAULTS &&
							       outcome->status != SIGABRT) ?
				 1 :
				 MAX_TRIES_OF_ONE;
	}
	return tries >= MAX_TRIES_OF_ONE;
}

enum raisers {
	RAISERS_WITH_MESSAGE,
	RAISERS_WITHOUT,
	RAISERS_THAT_QUIT,
	RAISERS_DOUBTFUL, /* they may raise or quit */
};

static enum raisers kind_of(const struct candidate *candidate)
{
	if (candidate->quits)
		return RAISERS_THAT_QUIT;
	return candidate->has_message ? RAISERS_WITH_MESSAGE : RAISERS_WITHOUT;
}

/*
 * Undoing thousands of turns of a recursion can take longer than a trial may. If a raiser is seen
 * to be at that work, the raiser that it ends in is tried in its place, for what comes after.
 */
static void skip_slow_unwinding(struct search *search, struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome;
	uint64_t wrapped = strategy_wrapped_raiser(search->context, candidate->subject);
	struct candidates list = { .count = 0 };
	struct candidate *rest;

	if (!wrapped || outcome->shown.size)
		return;
	rest = candidates_add(&list, search->context, candidate);
	rest->subject = rest->plan.steps[rest->plan.step_count - 1].function = wrapped;
	search_try(search, rest, false);
	candidate->outcome = rest->outcome;
	candidate->outcome->held &= ~search->scene.depths;
}

static void try_raisers(struct search *search, strategy_fn *strategy, enum raisers kind)
{
	struct candidates list = { .count = 0 };
	unsigned int tries = 0;

	if (!(search->settings->strategies & (BIT(STRATEGY_SBET) | BIT(STRATEGY_FTET))) ||
	    is_over(search) || (kind < RAISERS_THAT_QUIT && !strategy_can_raise(search->context)))
		return;
	strategy(search->context, &list);
	for (unsigned int i = 0; i < list.count && tries < MAX_RAISERS && !is_over(search); i++) {
		struct candidate *candidate = list.all[i];

		if ((kind != RAISERS_DOUBTFUL && kind_of(candidate) != kind) ||
		    !search_allows(search, candidate) ||
		    (candidate->quits && !candidate->has_message) || is_dead_end(search, candidate))
			continue;
		tries++;
		search_try(search, candidate, false);
		if (candidate->outcome->ending == ENDING_TIMEOUT && candidate->outcome->unwinding)
			skip_slow_unwinding(search, candidate);
		search_judge(search, candidate,
			     candidate->outcome->told || kind == RAISERS_WITHOUT ||
				     kind == RAISERS_THAT_QUIT);
	}
}

static void try_near_errors(struct search *search)
{
	try_raisers(search, strategy_near_raisers, RAISERS_WITH_MESSAGE);
}

/* A server's client does as well with a hang-up, so there the wider scan can wait. */
static void try_far_errors(struct search *search)
{
	if (!search->scene.serves)
		try_raisers(search, strategy_far_raisers, RAISERS_WITH_MESSAGE);
}

static void try_far_errors_late(struct search *search)
{
	if (search->scene.serves && !search->best)
		try_raisers(search, strategy_far_raisers, RAISERS_WITH_MESSAGE);
}

static void try_distant_errors(struct search *search)
{
	if (!search->best)
		try_raisers(search, strategy_distant_raisers, RAISERS_WITH_MESSAGE);
	if (!search->best)
		try_raisers(search, strategy_doubtful_raisers, RAISERS_DOUBTFUL);
}

/* Those whose message did not come out were left for the survey to decide. */
static void judge_unheard(struct search *search)
{
	unsigned int count = search->tried.count;
	struct candidates waiting = search->tried;

	search_survey(search);
	for (unsigned int i = 0; i < count && !is_over(search); i++) {
		struct candidate *candidate = waiting.all[i];

		if (candidate->grade != GRADE_GUESSED || !candidate->plan.raises)
			continue;
		if (search->trials.input_buffer)
			search_try(search, candidate, false);
		search_judge(search, candidate, true);
	}
}

static void try_silent_raisers(struct search *search)
{
	try_raisers(search, strategy_near_raisers, RAISERS_WITHOUT);
	if (!search->best && !search->scene.serves)
		try_raisers(search, strategy_far_raisers, RAISERS_WITHOUT);
}

static void try_quitters(struct search *search)
{
	search_survey(search);
	if (search->best && search->scene.loop)
		return;
	/* One that seems to quit may instead jump, by way of an interpreter or a hook. */
	if (search->scene.loop ? search->scene.serves : !search->scene.main_process)
		return;
	try_raisers(search, strategy_near_raisers, RAISERS_THAT_QUIT);
	try_raisers(search, strategy_far_raisers, RAISERS_THAT_QUIT);
	try_raisers(search, strategy_distant_raisers, RAISERS_THAT_QUIT);
}

struct returns {
	struct search *search;
	struct candidates reporters;
	bool reporters_known;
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
		if (candidate->outcome->told || trials_are_late(&search->trials))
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
		return fate->own && fate->gives_up;
	return fate->unused || fate->gives_up || fate_is_failure(fate, candidate->plan.value) ||
	       (fate->own && fate->tested && !scene->serves) ||
	       (candidate->plan.frame == scene->loop && fate->only_tested);
}

static void try_forwards(struct search *search, unsigned int frame)
{
	struct candidates list = { .count = 0 };

	if (!(search->settings->strategies & BIT(STRATEGY_SBET)) ||
	    !strategy_can_return(search->context, frame) || fate_is_unused(search->context, frame))
		return;
	strategy_forwards(search->context, frame, &list);
	for (unsigned int i = 0; i < list.count && !is_over(search); i++) {
		search_try(search, list.all[i], false);
		search_judge(search, list.all[i], true);
	}
}

/* A drop that is good as it is needs no report, which might only be a warning. */
static bool may_follow_report(const struct candidate *plain)
{
	const struct fate *fate = &plain->fate;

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
	} else {
		search_try(search, candidate, false);
	}
	search_judge(search, candidate, true);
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
	return is_over(search) || (search->best && search->best->plan.hangs_up);
}

static void try_returns(struct search *search)
{
	struct context *context = search->context;
	struct returns returns = { search };
	unsigned int frames = 0, last;

	search_survey(search);
	last = search->scene.loop ?: context->stack.count - 1;

	if (!search->scene.loop && !search->scene.main_process)
		return;
	for (unsigned int frame = context->first;
	     frame <= last && frames < MAX_RETURN_FRAMES && !has_enough(search);
	     frame++, frames++) {
		struct candidates list = { .count = 0 };

		if (frames == TOP_OF_RECURSION)
			frame = MAX(frame, context->recursion);
		else if (frames == MAX_RETURN_FRAMES - TOP_OF_RECURSION)
			frame = MAX(frame, last - TOP_OF_RECURSION + 1);
		if (search->only && search->only->place != frame)
			continue;
		try_forwards(search, frame);
		strategy_returns(context, frame, &list);
		for (unsigned int i = 0; i < list.count && !has_enough(search); i++)
			if (search_allows(search, list.all[i]) && may_win(search, list.all[i]))
				try_return(&returns, list.all[i]);
	}
}

static void (*const stages[])(struct search *) = {
	try_profiles, try_near_errors,	   try_far_errors, judge_unheard, try_silent_raisers,
	try_returns,  try_far_errors_late, try_jumps,	   try_quitters,  try_distant_errors,
};

static void describe_scene(struct search *search)
{
	struct context *context = search->context;
	struct scene *scene = &search->scene;

	holdings_find(context);
	for (unsigned int i = 0; i < context->holdings.count; i++) {
		const struct holding *holding = &context->holdings.all[i];

		uint64_t *masks[] = { &scene->locks, &scene->locks, &scene->anchors,
				      &scene->depths };

		*masks[holding->kind] |= 1UL << i;
		scene->anchor_frames[i] = holding->frame;
	}
	scene->traced_client = NO_CLIENT;
	scene->main_process = context->incident->main_process;
	scene->persists = search->trials.lingers = descriptors_persist(&context->descriptors);
	scene->serves = descriptors_serve(&context->descriptors);

	scene->aborted = !(search->settings->faults & BIT(context->fault));
	scene->abandons_libc = context_runtime_recurses(context);
	scene->floor = context->fault == FAULT_STACK ? context->first : 0;
	scene->recursion = context->recursion;
	scene->message = context->message;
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
	for (size_t i = 0; i < ARRAY_SIZE(stages) && !is_over(search); i++) {
		const struct candidate *before = search->best;

		stages[i](search);
		if (search->best && search->best != before)
			winners_note(search->context, site, i, search->best);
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
