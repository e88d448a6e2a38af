// SPDX-License-Identifier: GPL-2.0-only
/*
 * Discarded frames may leave a lexer in the middle of a command, which a blank line does not show.
 * A word does, beside what it brings in the trials that discard fewer frames.
 */
#include "engine/search.h"
#include "ranking/output.h"

enum {
	MAX_WITNESSES = 2
};

/* A trial again, with a meaningless word to follow. @tried is NULL for going on. */
static const struct outcome *babble(struct search *search, const struct candidate *tried,
				    bool probe)
{
	struct outcome *first = tried ? tried->outcome : search->scene.unharmed;
	struct candidate again = tried ? *tried : (struct candidate){ 0 };

	if (first->babbled)
		return first->babbled;
	search->trials.babbles = true;
	if (tried) {
		search_run(search, &again, probe);
	} else {
		again.outcome = program_alloc(&search->context->program, sizeof(*again.outcome));
		trial_go_on(&search->trials, again.outcome);
	}
	search->trials.babbles = false;
	return first->babbled = again.outcome;
}

static bool is_witness(const struct outcome *outcome)
{
	return outcome && outcome->ending == ENDING_WAITS && outcome->next_ending == ENDING_WAITS;
}

static bool answers(const struct outcome *babbled)
{
	return babbled->next_ending != ENDING_WAITS ||
	       !output_is_silent(&babbled->next_shown, &babbled->next_shown, NULL);
}

/* Those that discard fewer frames than @candidate. NULL stands for going on. */
static unsigned int find_witnesses(struct search *search, const struct candidate *candidate,
				   const struct candidate *witnesses[MAX_WITNESSES])
{
	unsigned int count = 0;

	if (is_witness(search->scene.unharmed))
		witnesses[count++] = NULL;
	for (unsigned int i = 0; i < search->tried.count && count < MAX_WITNESSES; i++) {
		const struct candidate *other = search->tried.all[i];

		if (other->way == WAY_RETURN && other->plan.frame < candidate_discards(candidate) &&
		    is_witness(other->outcome))
			witnesses[count++] = other;
	}
	return count;
}

/* A witness may be in the very same muddle. So silence must be all that the word ever meets. */
static bool should_answer(struct search *search)
{
	const struct outcome *theirs = NULL;

	if (is_witness(search->scene.unharmed))
		theirs = babble(search, NULL, true);
	else if (is_witness(search->scene.idle))
		theirs = babble(search, search->idle, false);
	return is_witness(theirs) && answers(theirs);
}

bool search_hears_afresh(struct search *search, const struct candidate *candidate)
{
	const struct candidate *witnesses[MAX_WITNESSES];
	const struct outcome *ours;
	bool compared = false;
	unsigned int count;

	if (!candidate->outcome->next_ending)
		return true;
	/* A raise that was heard has had the program's own clean-up, so any answer will do. */
	if (candidate->plan.raises && candidate->outcome->told) {
		ours = babble(search, candidate, false);
		if (answers(ours) && !ours->next_waited)
			return true;
		search_survey(search);
	}
	count = find_witnesses(search, candidate, witnesses);
	if (!count)
		return true;
	ours = babble(search, candidate, false);
	if (!answers(ours) && should_answer(search))
		return false;
	for (unsigned int i = 0; i < count; i++) {
		const struct outcome *theirs = babble(search, witnesses[i], true);

		if (theirs->next_ending == ours->next_ending &&
		    theirs->next_waited == ours->next_waited &&
		    output_same(&theirs->next_shown, &ours->next_shown))
			return true;
		compared |= is_witness(theirs);
	}
	return !compared;
}
