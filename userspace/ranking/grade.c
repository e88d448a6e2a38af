// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/grade.h"

#include "ranking/flaws.h"
#include "ranking/judges.h"
#include "ranking/speech.h"
#include "trial/output.h"

enum {
	MAX_TYPED_AHEAD = 1024, /* of the 4,096 bytes that the kernel keeps */
};

static bool answers_client(const struct outcome *outcome)
{
	for (unsigned int i = 0; i < outcome->peer_count; i++)
		if (outcome->peers[i].accepted)
			return true;
	return false;
}

/* Work in the background, of which no trial tells any client. Its failure belongs in the log. */
static bool is_chore(const struct outcome *outcome, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->peer_count || scene->trials[i]->waits_on >= 0)
			return false;
	return scene->idle && outcome->waits_for_thread && logs_more(outcome, scene->idle);
}

/*
 * It discards the frame that holds their events, which are told only once. Or it has left the loop
 * that watches them, or has skipped the code that lists them for the wait.
 */
static bool ignores_clients(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *probe = scene->waiting;

	if (!probe || !probe->watches_by || outcome->ending != ENDING_WAITS)
		return false;
	if (outcome->hears_once && candidate_discards(candidate) > probe->rest)
		return true;
	if (outcome->watches_by != probe->watches_by && outcome->rest > probe->rest)
		return true;
	return outcome->sockets + 1 < probe->sockets;
}

struct judgement for_client(const struct candidate *candidate, const struct scene *scene,
			    struct judgement judgement)
{
	const struct outcome *outcome = candidate->outcome;
	bool informed = outcome->told_client || (candidate->rollback && answers_client(outcome));
	const char *flaw;

	if (informed && candidate->rollback && !may_store(candidate, scene))
		return judgement;
	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	flaw = half_done(candidate, scene);
	if (flaw)
		return rejected(flaw);
	if (only_relays(outcome))
		return guessed("the request is passed on all the same");
	if (ignores_clients(candidate, scene))
		return rejected("the other clients would no longer be heard");
	if (informed || candidate->plan.hangs_up)
		return judgement;
	if (scene_audience(scene).passed)
		return guessed("its client can be neither told nor hung up on");
	if (scene_audience(scene).client != NO_CLIENT)
		return wanting(WANT_HANG_UP);
	if ((candidate->rollback && scene->idle) ||
	    (judgement.grade == GRADE_REPORTED && is_chore(outcome, scene)))
		return judgement;
	return guessed("its client could not be found, and would be left waiting");
}

/* Only a raise gives a line up. A message that does not end its line is no prompt. */
static bool raises_to_prompt(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	return (candidate->plan.raises || candidate->way == WAY_PROFILE) &&
	       output_prompts(outcome) && !output_prompt_holds(&outcome->shown, scene->message) &&
	       !output_prompt_holds(&outcome->errors, scene->message);
}

/* A line editor sets the terminal's modes once a line has ended, as it must not have. */
static bool starts_new_line(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	/* A terminal that is nearly full may not hold the end of the line that was given up. */
	return outcome->terminal && outcome->input >= 0 && outcome->typed_ahead < MAX_TYPED_AHEAD &&
	       is_silent(candidate, scene) &&
	       (candidate->restarts_line ? !outcome->sets_terminal :
					   raises_to_prompt(candidate, scene));
}

static bool cuts_line(const struct candidate *candidate, const struct scene *scene)
{
	return candidate->outcome->ending != ENDING_EXITS &&
	       (candidate->restarts_line || scene->mid_line ||
		(scene->unprompted && raises_to_prompt(candidate, scene)));
}

struct judgement grade_candidate(const struct candidate *candidate, const struct scene *scene)
{
	const char *flaw = flaw_of(candidate, scene);

	if (flaw)
		return rejected(flaw);
	if (!candidate->plan.clears_input && cuts_line(candidate, scene))
		return starts_new_line(candidate, scene) ?
			       wanting(WANT_CLEAR_INPUT) :
			       rejected(
				       "the rest of the line that was being read would run as a command");
	if (candidate->way == WAY_INTERRUPT || candidate->way == WAY_CONTINUE)
		return grade_drop(candidate, scene);
	if (candidate->way == WAY_RETURN || candidate->way == WAY_REPORT)
		return grade_return(candidate, scene);
	return grade_raise(candidate, scene);
}

unsigned int candidate_discards(const struct candidate *candidate)
{
	return candidate->plan.raises && candidate->outcome ? candidate->outcome->rest :
							      candidate->plan.frame;
}

int grade_compare(const struct candidate *a, const struct candidate *b)
{
	const struct outcome *x = a->outcome, *y = b->outcome;
	bool usable = a->grade >= GRADE_DROPPED && b->grade >= GRADE_DROPPED;

	if (usable && (x->ending == ENDING_EXITS) != (y->ending == ENDING_EXITS))
		return x->ending == ENDING_EXITS ? 1 : -1;
	if (a->grade != b->grade || !usable)
		return (int)b->grade - (int)a->grade;
	/* The program's own handler does more of its bookkeeping than a return can. */
	return y->told - x->told		       ?:
		       b->plan.raises - a->plan.raises ?:
		       a->plan.raises		       ? !x->rest - !y->rest :
							 (int)a->plan.frame - (int)b->plan.frame;
}
