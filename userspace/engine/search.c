// SPDX-License-Identifier: GPL-2.0-only
#include "engine/search.h"

#include <sys/param.h>

#include "code/exits.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

enum {
	/* In parts of the deadline. The rest is for the verdict to arrive. */
	SEARCH_PERCENT = 90,
	TRIAL_PERCENT = 4,
	/* A recursion takes as long to unwind as it did to wind. */
	OVERFLOW_PERCENT = 10,
	/* A program may load the code that reports errors at its first. */
	LOADING_PERCENT = 10,
	/* A runtime's error is seldom tried in vain, and may come with a long traceback. */
	PROFILE_PERCENT = 40,
};

static uint64_t share_ns(const struct search *search, unsigned int percent)
{
	return search->settings->deadline_ms * 10000UL * percent;
}

void search_init(struct search *search, struct context *context,
		 const struct engine_settings *settings, const struct engine_hooks *hooks)
{
	*search =
		(struct search){ context, settings, { context, hooks->open_counter, hooks->data } };
	search->trials.deadline_ns = context->incident->began_ns + share_ns(search, SEARCH_PERCENT);
	search->trials.budget_ns = share_ns(search, TRIAL_PERCENT);
	search->trials.loading_ns = share_ns(search, LOADING_PERCENT);
}

bool search_allows(const struct search *search, const struct candidate *candidate)
{
	unsigned int allowed = search->settings->strategies;

	if (search->only && !winner_matches(search->only, search->context, candidate))
		return false;
	return allowed & BIT(candidate->strategy) ||
	       (candidate->way == WAY_RETURN && allowed & BIT(STRATEGY_RETURN));
}

static struct outcome *new_outcome(struct search *search)
{
	return program_alloc(&search->context->program, sizeof(struct outcome));
}

static unsigned int percent_for(const struct search *search, const struct candidate *candidate)
{
	if (candidate->percent)
		return candidate->percent;
	if (candidate->way == WAY_PROFILE)
		return PROFILE_PERCENT;
	return candidate->plan.frame < search->context->recursion ? OVERFLOW_PERCENT :
								    TRIAL_PERCENT;
}

/* What a server sends later is seen in its probes, and set beside the others only if there is any. */
static bool lingers(const struct scene *scene, bool probe)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		probe |= scene->trials[i]->later && scene->trials[i]->later->peer_count;
	return scene->persists || (scene->serves && probe);
}

void search_run(struct search *search, struct candidate *candidate, bool probe)
{
	unsigned int short_frame = search_short_frame(search, candidate);
	struct plan plan = candidate->plan;
	struct trial trial;

	if (candidate->stand_in)
		plan.steps[plan.step_count - 1].function = candidate->stand_in;
	plan.frame = short_frame ?: plan.frame;
	trial.pops = probe && !search->context->recursion ? plan.frame : 0;
	trial.value = plan.value;
	trial.lends = candidate->lends;
	candidate->outcome = new_outcome(search);
	search->trials.follows_up = !candidate->rollback && !search->trials.max_steps;
	search->trials.lingers = lingers(&search->scene, probe);
	search->trials.budget_ns = share_ns(search, percent_for(search, candidate));
	if (!trials_are_late(&search->trials) &&
	    plan_lower(search->context, &plan, &trial.patch, &trial.signal_frames))
		trial_run(&search->trials, &trial, candidate->outcome);
	candidate->outcome->raised = plan.raises;
	/* With no shortcut, the recursion was seen to be counted down. */
	if (candidate->stand_in || (short_frame && search->slow_climb->unwinding))
		candidate->outcome->held &= ~search->scene.depths;
	/* A trial that the deadline cut short has shown nothing. */
	if (trials_are_late(&search->trials) && candidate->outcome->ending != ENDING_WAITS)
		candidate->outcome->ending = ENDING_UNTRIED;
}

const struct outcome *search_go_on(struct search *search)
{
	struct context *context = search->context;
	struct outcome *outcome;

	if (search->scene.unharmed || context_is_raised(context) || context->fault == FAULT_STACK ||
	    trials_are_late(&search->trials))
		return search->scene.unharmed;
	outcome = new_outcome(search);
	search->trials.budget_ns = share_ns(search, TRIAL_PERCENT) / 2;
	search->trials.follows_up = true;
	search->trials.lingers = lingers(&search->scene, true);
	trial_go_on(&search->trials, outcome);
	scene_add(&search->scene, outcome, PROBE_WHOLE);
	return search->scene.unharmed = outcome;
}

/*
 * A lock that records no owner is ours if going on releases it, or if the call that faulted takes
 * it and there is no other thread. One that no function releases is cleared, unless somebody waits.
 */
static bool can_release(struct search *search, unsigned int index)
{
	struct context *context = search->context;
	const struct holding *holding = &context->holdings.all[index];

	if (!holding->release &&
	    (holding->value != 1 || !program_is_data(&context->program, holding->word)))
		return false;
	return holding->kind == HOLDING_OWNED ||
	       scene_released_locks(&search->scene) >> index & 1 ||
	       (holding->in_call && !context_siblings(context));
}

static uint64_t locks_to_release(struct search *search, const struct outcome *outcome)
{
	const struct holdings *holdings = &search->context->holdings;
	uint64_t held = outcome->held & search->scene.locks;
	if (!held || outcome->ending == ENDING_EXITS || outcome->ending == ENDING_FAULTS)
		return 0;
	search_go_on(search);
	held &= ~scene_kept_locks(&search->scene);
	for (unsigned int i = 0; i < holdings->count; i++)
		if (held >> i & 1 && !can_release(search, i))
			held &= ~(1UL << i);
	return held;
}

/* A program's own way to abort is no part of the operation. */
static bool only_fails(struct context *context, unsigned int frame)
{
	uint64_t function = frame_function(&context->program, context_frame(context, frame));

	return context_is_raised(context) && function && never_returns(&context->program, function);
}

/* Whether a return into @frame leaves out no more than the rest of the function that faulted. */
static bool is_nearest(struct context *context, unsigned int frame)
{
	unsigned int nearest = MAX(context->first, context->recursion) + 1;

	while (nearest < frame &&
	       (!strategy_can_return(context, nearest) || only_fails(context, nearest - 1)))
		nearest++;
	return frame <= nearest;
}

/* A value that makes the caller give up shows the error path, and nothing of a success. */
static enum probe worth_as_probe(struct context *context, const struct plan *plan)
{
	if (fate_of(context, plan->frame, plan->value).gives_up)
		return PROBE_NONE;
	return is_nearest(context, plan->frame) ? PROBE_WHOLE : PROBE_OUTER;
}

static void add_to_scene(struct search *search, const struct candidate *candidate, bool probe)
{
	enum probe worth = probe ? worth_as_probe(search->context, &candidate->plan) : PROBE_NONE;
	bool gives_up = probe ? worth == PROBE_NONE : candidate->fate.gives_up;
	struct scene *scene = &search->scene;

	scene_add(scene, candidate->outcome, worth);
	if (gives_up && !scene->failure && candidate->outcome->ending == ENDING_WAITS)
		scene->failure = candidate->outcome;
}

void search_try(struct search *search, struct candidate *candidate, bool probe)
{
	bool listed = candidate->outcome;
	uint64_t releases;

	candidate->nearest =
		!candidate->plan.raises && is_nearest(search->context, candidate->plan.frame);
	if (search->hoard.high && plan_skips_turns(&candidate->plan, search->context->recursion))
		candidate->plan.closes = &search->hoard;
	search_run(search, candidate, probe);
	releases = locks_to_release(search, candidate->outcome) & ~candidate->plan.releases;
	if (releases) {
		candidate->plan.releases |= releases;
		search_run(search, candidate, probe);
	}
	/* What these lead to is our doing, and says nothing of the operation. */
	if (!candidate->plan.hangs_up && !candidate->plan.clears_output)
		add_to_scene(search, candidate, probe);
	if (!listed && search->tried.count < CANDIDATES_MAX)
		search->tried.all[search->tried.count++] = candidate;
}

void search_press_on(struct search *search)
{
	for (unsigned int i = 0;
	     i < search->tried.count && !scene_audience(&search->scene).finished; i++) {
		struct candidate again = *search->tried.all[i];

		if (again.way != WAY_RETURN || again.outcome->ending != ENDING_FAULTS ||
		    worth_as_probe(search->context, &again.plan) != PROBE_WHOLE)
			continue;
		again.lends = true;
		search_run(search, &again, true);
		scene_add(&search->scene, again.outcome, PROBE_WHOLE);
	}
}

struct candidate *search_find_return(struct search *search, unsigned int frame, int32_t value)
{
	for (unsigned int i = 0; i < search->tried.count; i++) {
		struct candidate *candidate = search->tried.all[i];

		if (candidate->way == WAY_RETURN && candidate->plan.frame == frame &&
		    candidate->plan.value == value && !candidate->plan.skips_line)
			return candidate;
	}
	return NULL;
}

struct candidate *search_return(struct search *search, unsigned int frame, int32_t value,
				bool probe)
{
	struct candidate *candidate = search_find_return(search, frame, value);
	struct candidates one = { .count = 0 };

	if (candidate || trials_are_late(&search->trials))
		return candidate;
	candidate = strategy_return(search->context, frame, value, &one);
	candidate->grade = GRADE_GUESSED;
	candidate->reason = "it was tried only for comparison";
	search_try(search, candidate, probe);
	return candidate;
}
