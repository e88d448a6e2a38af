// SPDX-License-Identifier: GPL-2.0-only
/* Gets the ranking whatever more it wants to know of a candidate, and then keeps the best. */
#include <unistd.h>

#include "context/libc.h"
#include "engine/search.h"
#include "ranking/flaws.h"
#include "strategy/strategy.h"

static void survey_for(struct search *search, struct candidate *candidate)
{
	search_survey(search);
	if (trials_have_changed(&search->trials))
		search_try(search, candidate, false);
}

static void try_rival(struct search *search, struct candidate *candidate)
{
	struct candidate *rival =
		search_return(search, candidate->plan.frame, candidate->fate.rival, true);

	candidate->rival = rival ? rival->outcome : NULL;
}

/* The grade rests on the trial without a plan's last touch. The one with it must only end as well. */
static bool confirm(struct search *search, struct candidate *candidate)
{
	struct outcome *before = candidate->outcome;

	search_try(search, candidate, false);
	if (ends_alike(before, candidate->outcome, &search->scene))
		candidate->outcome = before;
	return candidate->outcome == before;
}

static bool hang_up(struct search *search, struct candidate *candidate)
{
	candidate->plan.hangs_up = true;
	candidate->plan.client = candidate->outcome->ending == ENDING_EXITS ?
					 STDOUT_FILENO :
					 scene_audience(&search->scene).client;
	return confirm(search, candidate);
}

static struct judgement weigh(struct search *search, struct candidate *candidate, bool may_survey)
{
	const struct scene *scene = &search->scene;
	struct judgement judgement = grade_candidate(candidate, scene);

	if (judgement.want == WANT_SURVEY && may_survey) {
		survey_for(search, candidate);
		judgement = grade_candidate(candidate, scene);
	}
	if (judgement.want == WANT_CLEAR_INPUT) {
		candidate->plan.clears_input = true;
		candidate->plan.terminal = candidate->outcome->input;
		search_try(search, candidate, false);
		judgement = grade_candidate(candidate, scene);
	}
	if (judgement.want == WANT_RIVAL) {
		try_rival(search, candidate);
		judgement = grade_candidate(candidate, scene);
	}
	if ((judgement.want == WANT_HANG_UP || judgement.grade >= GRADE_DROPPED) && scene->loop &&
	    (scene->serves || scene->persists) && !candidate->rollback) {
		search_probe_within(search, candidate_discards(candidate));
		judgement = grade_candidate(candidate, scene);
	}
	if (judgement.want != WANT_HANG_UP)
		return judgement;
	return hang_up(search, candidate) ?
		       grade_candidate(candidate, scene) :
		       (struct judgement){ GRADE_REJECTED,
					   "it does not survive its client's going" };
}

/* Half a result would pass for a whole one, or for the start of the next. */
static bool clear_output(struct search *search, struct candidate *candidate)
{
	if (!candidate->outcome->reads_input || !libc_open_line(search->context))
		return true;
	candidate->plan.clears_output = true;
	return confirm(search, candidate);
}

/* These take more code to be read or more trials, so only a usable candidate meets them. */
static const char *last_flaw(struct search *search, struct candidate *candidate, enum grade grade)
{
	const char *flaw;

	if (!candidate->plan.raises && candidate->outcome->ending != ENDING_EXITS &&
	    strategy_skips_handler(search->context, candidate->plan.frame))
		return "it discards a jmp_buf that is still expected to be there";
	if (!search_climbs(search, candidate))
		return "it is not seen to get out of the recursion";
	candidate->misreads = !search_hears_afresh(search, candidate);
	if (candidate->misreads)
		return "the program would misread its next command";
	if (!search_prints_no_result(search, candidate))
		return "the program reports the error, and prints a result too";
	if (!search_keeps_pending(search, candidate))
		return "it throws away the commands that the program has read ahead";
	flaw = grade == GRADE_DROPPED ? search_end_answer(search, candidate) : NULL;
	if (flaw)
		return flaw;
	if (!clear_output(search, candidate))
		return "it leaves half a line of output";
	/* A trial that was cut short, or never run, has found no fault with it. */
	return trials_are_late(&search->trials) ? "time was up before all its trials were over" :
						  NULL;
}

void search_judge(struct search *search, struct candidate *candidate, bool may_survey)
{
	struct judgement judgement = weigh(search, candidate, may_survey);
	const char *flaw = judgement.grade >= GRADE_DROPPED ?
				   last_flaw(search, candidate, judgement.grade) :
				   NULL;

	candidate->grade = flaw ? GRADE_REJECTED : judgement.grade;
	candidate->reason = flaw ?: judgement.reason;
	if (candidate->grade >= GRADE_DROPPED &&
	    (!search->best || grade_compare(candidate, search->best) < 0))
		search->best = candidate;
}
