// SPDX-License-Identifier: GPL-2.0-only
/* The published algorithms, for comparison. They make values up, and weigh no evidence. */
#include "engine/search.h"
#include "ranking/paper.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

enum {
	MAX_OF_A_STRATEGY = 3,
	MAX_RETURNS = 16,
};

static void add_some(struct search *search, strategy_fn *strategy, struct candidates *all)
{
	struct candidates list = { .count = 0 };

	strategy(search->context, &list);
	for (unsigned int i = 0, added = 0; i < list.count && added < MAX_OF_A_STRATEGY; i++)
		if (search_allows(search, list.all[i]) && !list.all[i]->quits)
			all->all[all->count++] = list.all[i], added++;
}

/* A return of the default value at each depth. The first is FER, and the first of no value VOER. */
static void add_returns(struct search *search, struct candidates *all)
{
	struct context *context = search->context;
	struct candidates list = { .count = 0 };
	bool has_void = false;

	for (unsigned int frame = 1; frame < context->stack.count && list.count < MAX_RETURNS;
	     frame++) {
		bool on_top = frame == context->first && !context_is_raised(context);
		struct candidate *candidate;

		if (!on_top && !strategy_can_return(context, frame))
			continue;
		candidate = strategy_return(context, frame, 0, &list);
		candidate->fate.unused = fate_is_unused(context, frame);
		if (candidate->fate.unused && !has_void)
			candidate->strategy = STRATEGY_VOER;
		if (list.count == 1 && search->settings->strategies & BIT(STRATEGY_FER))
			candidate->strategy = STRATEGY_FER;
		has_void |= candidate->fate.unused;
		if (search_allows(search, candidate))
			all->all[all->count++] = candidate;
	}
}

static struct paper_result result_of(const struct candidate *candidate)
{
	static const enum paper_ending endings[ENDING_COUNT] = {
		[ENDING_UNTRIED] = PAPER_CASCADED,
		[ENDING_WAITS] = PAPER_NO_ERROR,
		[ENDING_EXITS] = PAPER_NO_ERROR,
		[ENDING_FAULTS] = PAPER_CASCADED,
		[ENDING_BLOCKED] = PAPER_UNINTERPRETABLE,
		[ENDING_TIMEOUT] = PAPER_TIMEOUT,
		[ENDING_UNMODELLED] = PAPER_UNINTERPRETABLE,
	};
	const struct outcome *outcome = candidate->outcome;
	unsigned int discarded =
		candidate->plan.raises ? candidate->handler : candidate->plan.frame;

	return (struct paper_result){ endings[outcome->ending], discarded, outcome->steps,
				      outcome->rest > discarded ? outcome->rest - discarded : 0 };
}

static void rank(struct search *search)
{
	struct paper_limits limits = { search->settings->steps, search->settings->frames };
	struct candidates all = { .count = 0 };
	struct paper_result best = { 0 };

	search->trials.max_steps = search->settings->timeout;
	add_some(search, strategy_profiles, &all);
	add_some(search, strategy_near_raisers, &all);
	add_some(search, strategy_jumps, &all);
	add_returns(search, &all);
	for (unsigned int i = 0; i < all.count && !trials_are_late(&search->trials); i++) {
		struct candidate *candidate = all.all[i];
		struct paper_result result;

		search_try(search, candidate, false);
		result = result_of(candidate);
		candidate->grade = GRADE_GUESSED;
		candidate->reason = paper_is_benign(&result, &limits) ?
					    "benign, by the paper's rule" :
					    "not benign, by the paper's rule";
		if (candidate->outcome->ending != ENDING_UNTRIED &&
		    (!search->best || paper_compare(&result, &best, &limits) < 0)) {
			search->best = candidate;
			best = result;
		}
	}
}

/* Counts of two kinds are never compared, and nothing is kept of trials that were miscounted. */
void search_by_paper(struct search *search)
{
	const struct search untouched = *search;

	rank(search);
	if (!search->trials.miscounted)
		return;
	*search = untouched;
	search->trials.counter = COUNTER_STEPS;
	rank(search);
}

/* No trial: SBET, or else VOER. */
void search_conservatively(struct search *search)
{
	struct candidates all = { .count = 0 };

	add_some(search, strategy_profiles, &all);
	add_some(search, strategy_near_raisers, &all);
	add_returns(search, &all);
	for (unsigned int i = 0; i < all.count && !search->best; i++)
		if (all.all[i]->has_message || all.all[i]->fate.unused)
			search->best = all.all[i];
	if (!search->best)
		return;
	search->best->outcome = program_alloc(&search->context->program, sizeof(struct outcome));
	search->best->grade = GRADE_GUESSED;
	search->best->reason = "the conservative ranking runs no trial";
	search->tried.all[search->tried.count++] = search->best;
}
