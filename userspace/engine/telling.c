// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dropped command says nothing, so what it had printed would pass for its whole answer, and
 * silence for success. Then the patch prints our message.
 */
#include <sys/param.h>
#include <unistd.h>

#include "engine/search.h"
#include "ranking/flaws.h"
#include "ranking/speech.h"
#include "trial/output.h"

enum cut {
	CUT_NOTHING,
	CUT_DOUBTFUL, /* a repeat prints more than was left, but ends in another way */
	CUT_ANSWER,
};

static bool is_waiting_probe(const struct scene *scene, unsigned int index)
{
	return scene->probes[index] && scene->trials[index]->ending == ENDING_WAITS;
}

/* No probe has more to print. One that skips a step of a library's may only have broken the stream. */
static bool answer_is_whole(const struct scene *scene)
{
	bool ended = false;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		if (!is_waiting_probe(scene, i))
			continue;
		if (does_more(scene->trials[i], scene))
			return false;
		ended |= scene->trials[i]->shown.size || !scene->in_runtime;
	}
	return ended;
}

/* A line of ours would spoil a full screen, or a line that is being edited. */
static bool has_room_for_line(const struct candidate *candidate, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (output_paints(&scene->trials[i]->shown) ||
		    output_paints(&scene->trials[i]->next_shown))
			return false;
	return candidate->outcome->reads_input && !candidate->plan.clears_input;
}

/* What a repeat has more than any probe was out already, unless the command is half done. */
static enum cut compare_repeat(const struct candidate *candidate, const struct outcome *repeat,
			       const struct scene *scene)
{
	size_t longest = output_weight(&candidate->outcome->shown);
	bool doubtful = false;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *probe = scene->trials[i];

		if (!is_waiting_probe(scene, i))
			continue;
		/* A call of the library that goes on with zeroes may print any amount of rubbish. */
		if (probe != scene->unharmed || !scene->in_runtime)
			longest = MAX(longest, output_weight(&probe->shown));
		if (!does_more(probe, scene) ||
		    !output_is_tail(&repeat->next_answer, &probe->shown))
			continue;
		if (!repeat->next_differs && output_ends_alike(&repeat->next_answer, &probe->shown))
			return CUT_ANSWER;
		doubtful = true;
	}
	if (doubtful)
		return CUT_DOUBTFUL;
	return output_weight(&repeat->next_answer) > longest ? CUT_ANSWER : CUT_NOTHING;
}

/* A repeat prints the start of the answer again. With no repeat, there is no telling. */
static enum cut find_cut(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *repeat = candidate->outcome->sequels[SEQUEL_REPEAT];
	/* Any other probe leaves out the rest of the function, and what that would have printed. */
	bool ran_whole = !scene->in_runtime && outcome_waits(scene->unharmed);

	if ((!repeat || ran_whole) && answer_is_whole(scene))
		return CUT_NOTHING;
	if (!repeat)
		return has_room_for_line(candidate, scene) ? CUT_ANSWER : CUT_NOTHING;
	if (repeat->next_same_fault)
		return output_weight(&repeat->next_answer) ? CUT_ANSWER : CUT_NOTHING;
	return compare_repeat(candidate, repeat, scene);
}

static bool tell(struct search *search, struct candidate *candidate, int fd)
{
	struct candidate telling = *candidate;

	telling.plan.tells = fd;
	search_run(search, &telling, false);
	if (telling.outcome->told && !telling.outcome->unflushed &&
	    ends_alike(candidate->outcome, telling.outcome, &search->scene))
		candidate->plan.tells = fd;
	return candidate->plan.tells;
}

const char *search_end_answer(struct search *search, struct candidate *candidate)
{
	enum cut cut = find_cut(candidate, &search->scene);
	/* What a program says of an interrupt would blame the user. */
	bool blames = candidate->way == WAY_INTERRUPT && !is_silent(candidate, &search->scene);

	if (cut == CUT_DOUBTFUL)
		return "a repeat answers otherwise than a probe, as if the command were half done";
	if ((cut == CUT_ANSWER || blames) && !tell(search, candidate, STDOUT_FILENO))
		return "the start of its answer may be out, and would pass for the whole";
	return NULL;
}

void search_announce(struct search *search)
{
	struct candidate *best = search->best;

	if (best->grade == GRADE_DROPPED && !best->plan.tells && !best->plan.hangs_up &&
	    has_room_for_line(best, &search->scene))
		tell(search, best, STDERR_FILENO);
}
