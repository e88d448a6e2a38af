// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stage for ways out that leave signals blocked, or a pointer into a frame which they discard.
 * A trial in which that frame has returned shows what it would have put back, and the patch does so.
 */
#include "engine/stages.h"
#include "ranking/flaws.h"

enum {
	MAX_TRIES = 6,
};

static bool add_mends(struct search *search, struct candidate *candidate)
{
	uint64_t anchors = dangling_anchors(candidate, &search->scene);
	struct plan *plan = &candidate->plan;

	/* Such a pointer is seldom all that is left undone, and only a next command would show that. */
	if (anchors && !candidate->outcome->next_ending)
		return false;
	plan->unblocks = signals_left_blocked(candidate->outcome, &search->scene);
	for (unsigned int i = 0; i < HOLDINGS_MAX; i++) {
		if (!(anchors >> i & 1))
			continue;
		if (plan->mend_count == PLAN_MAX_MENDS)
			return false;
		plan->mends[plan->mend_count++] =
			(struct mend){ search->context->holdings.all[i].word,
				       scene_lifter(&search->scene, i)->words[i] };
	}
	return plan->mend_count || plan->unblocks;
}

void try_mends(struct search *search)
{
	struct candidates tried = search->tried, list = { .count = 0 };

	for (unsigned int i = 0; i < tried.count && list.count < MAX_TRIES && !search->best; i++) {
		struct candidate mended = *tried.all[i], *candidate;

		if (mended.grade != GRADE_REJECTED || mended.outcome->ending != ENDING_WAITS ||
		    flaw_of(&mended, &search->scene) || !search_allows(search, &mended) ||
		    !add_mends(search, &mended))
			continue;
		mended.outcome = NULL;
		candidate = candidates_add(&list, search->context, &mended);
		search_try(search, candidate, false);
		search_judge(search, candidate, true);
	}
}
