// SPDX-License-Identifier: GPL-2.0-only
/* The stages that try to raise an error. */
#include "engine/stages.h"
#include "strategy/strategy.h"

enum {
	MAX_RAISERS = 12, /* of one stage */
	MAX_TRIES_OF_ONE = 3,
};

/* A profile's way that runs out of time has had so large a share that the list ends there. */
static void try_each(struct search *search, strategy_fn *strategy)
{
	struct candidates list = { .count = 0 };

	strategy(search->context, &list);
	for (unsigned int i = 0; i < list.count && !search_is_over(search); i++) {
		if (!search_allows(search, list.all[i]))
			continue;
		search_try(search, list.all[i], false);
		search_judge(search, list.all[i], true);
		if (list.all[i]->way == WAY_PROFILE &&
		    list.all[i]->outcome->ending == ENDING_TIMEOUT)
			return;
	}
}

void try_profiles(struct search *search)
{
	if (!(search->settings->strategies & BIT(STRATEGY_PROFILE)))
		return;
	try_each(search, strategy_profiles);
	if (!search_is_over(search))
		try_each(search, strategy_deeper_profiles);
}

/* This loses what has been typed, which a return from a completion does not. */
void try_line_restarts(struct search *search)
{
	if (search->settings->strategies & BIT(STRATEGY_PROFILE) && !search->best)
		try_each(search, strategy_line_restarts);
}

void try_jumps(struct search *search)
{
	if (search->settings->strategies & BIT(STRATEGY_FTET) && !search->best)
		try_each(search, strategy_jumps);
}

/* Other arguments may mend a raiser that crashed. One that led nowhere needs another clean-up. */
static bool is_dead_end(const struct search *search, const struct candidate *candidate)
{
	unsigned int tries = 0;

	for (unsigned int i = 0; i < search->tried.count; i++) {
		const struct candidate *other = search->tried.all[i];
		const struct outcome *outcome = other->outcome;

		if (other->subject != candidate->subject || other->way != candidate->way ||
		    (!candidate->has_message &&
		     other->plan.steps->function != candidate->plan.steps->function))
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

/* One that undoes a recursion passes its code on, so the codes of the other will do for it too. */
static void try_other_codes(struct search *search, const struct candidate *slow,
			    const struct candidates *list)
{
	uint64_t wrapped = search_wrapped_raiser(search, slow);
	unsigned int last = slow->plan.step_count - 1;

	for (unsigned int i = 0; i < list->count && wrapped && !search->best; i++) {
		const struct plan *theirs = &list->all[i]->plan;
		struct argument code = *theirs->steps[theirs->step_count - 1].args;
		struct candidates one = { .count = 0 };
		struct candidate *candidate;

		if (list->all[i]->subject != wrapped || code.kind != ARGUMENT_NUMBER ||
		    code.number == slow->plan.steps[last].args->number)
			continue;
		candidate = candidates_add(&one, search->context, slow);
		candidate->outcome = NULL;
		*candidate->plan.steps[last].args = code;
		search_try(search, candidate, false);
		search_judge(search, candidate, true);
	}
}

/* With no message, a server's raiser that is not seen to jump is nearly always its way to crash. */
static bool is_worth_trying(const struct search *search, const struct candidate *candidate)
{
	return candidate->has_message ||
	       (!candidate->quits && (candidate->jumps || !search->scene.serves));
}

static void try_raisers(struct search *search, strategy_fn *strategy, enum raisers kind)
{
	struct candidates list = { .count = 0 };
	unsigned int tries = 0;

	if (!(search->settings->strategies & (BIT(STRATEGY_SBET) | BIT(STRATEGY_FTET))) ||
	    search_is_over(search) ||
	    (kind < RAISERS_THAT_QUIT && !strategy_can_raise(search->context)))
		return;
	strategy(search->context, &list);
	for (unsigned int i = 0; i < list.count && tries < MAX_RAISERS && !search_is_over(search);
	     i++) {
		struct candidate *candidate = list.all[i];

		if ((kind != RAISERS_DOUBTFUL && kind_of(candidate) != kind) ||
		    !search_allows(search, candidate) || !is_worth_trying(search, candidate) ||
		    is_dead_end(search, candidate))
			continue;
		tries++;
		search_try_climb(search, candidate);
		search_judge(search, candidate,
			     candidate->outcome->told || kind == RAISERS_WITHOUT ||
				     kind == RAISERS_THAT_QUIT);
		try_other_codes(search, candidate, &list);
	}
}

void try_near_errors(struct search *search)
{
	try_raisers(search, strategy_near_raisers, RAISERS_WITH_MESSAGE);
}

/* A server's client does as well with a hang-up, so there the wider scan can wait. */
void try_far_errors(struct search *search)
{
	if (!search->scene.serves)
		try_raisers(search, strategy_far_raisers, RAISERS_WITH_MESSAGE);
}

void try_far_errors_late(struct search *search)
{
	if (search->scene.serves && !search->best)
		try_raisers(search, strategy_far_raisers, RAISERS_WITH_MESSAGE);
}

void try_distant_errors(struct search *search)
{
	if (!search->best)
		try_raisers(search, strategy_distant_raisers, RAISERS_WITH_MESSAGE);
	if (!search->best && !search->scene.serves)
		try_raisers(search, strategy_distant_raisers, RAISERS_WITHOUT);
	if (!search->best && !search->scene.serves)
		try_raisers(search, strategy_doubtful_raisers, RAISERS_DOUBTFUL);
}

/* Those whose message did not come out were left for the survey. It may also overturn an exit. */
static bool is_undecided(const struct search *search, const struct candidate *candidate)
{
	return candidate->grade == GRADE_GUESSED ||
	       (search->trials.farewells.count && candidate->outcome->ending == ENDING_EXITS) ||
	       (search->trials.converses && candidate->outcome->ends_well);
}

void judge_unheard(struct search *search)
{
	unsigned int count = search->tried.count;
	struct candidates waiting = search->tried;

	search_survey(search);
	for (unsigned int i = 0; i < count && !search_is_over(search); i++) {
		struct candidate *candidate = waiting.all[i];

		if (!candidate->plan.raises || !is_undecided(search, candidate))
			continue;
		if (trials_have_changed(&search->trials))
			search_try(search, candidate, false);
		search_judge(search, candidate, true);
	}
}

void try_silent_raisers(struct search *search)
{
	try_raisers(search, strategy_near_raisers, RAISERS_WITHOUT);
	if (!search->best && !search->scene.serves)
		try_raisers(search, strategy_far_raisers, RAISERS_WITHOUT);
}

void try_quitters(struct search *search)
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
