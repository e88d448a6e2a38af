// SPDX-License-Identifier: GPL-2.0-only
/* Grades a candidate that raises an error. */
#include "ranking/flaws.h"
#include "ranking/judges.h"
#include "ranking/speech.h"
#include "trial/output.h"

/*
 * A debugger's prompt has opened on top of the stack, so no frame can have gone on. If the frames
 * were left and have only been made again, what it says must be a sentence.
 */
static bool waits_in_handler(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	return outcome->reads_input && outcome->rest <= scene->floor && !outcome->handed_over &&
	       outcome->shown.size + outcome->errors.size &&
	       (!outcome->left_patch || output_is_sentence(&outcome->shown));
}

/* A raise that did not carry our message out may have been a jump of some other kind. */
static struct judgement grade_unheard(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	bool is_error = candidate->has_message || candidate->way == WAY_THROW;
	const char *flaw;

	/* It may be any function that takes a text, and have failed halfway through its work. */
	if (candidate->can_return)
		return rejected("our message did not come out");
	if (scene->in_stream && candidate->way != WAY_JUMP)
		return rejected(
			"a C++ stream may have taken the error, and would fail from then on");
	if (candidate->has_message && waits_in_handler(candidate, scene))
		return reported("the program reported an error, and waits inside its handler");
	if (outcome->ending == ENDING_EXITS || !left_frames(candidate, scene) ||
	    candidate->way == WAY_PROFILE)
		return rejected("it led to no handler");
	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	flaw = skipped_cleanup(candidate, scene);
	if (flaw)
		return rejected(flaw);
	if (scene_is_request(scene, outcome))
		return for_client(candidate, scene,
				  is_error ? reported("a handler took the error") :
					     dropped("a handler gave the request up"));
	if (!outcome->reads_input)
		return guessed("the program did not go back to its input");
	if (is_silent(candidate, scene) ? complains(outcome, scene->idle) :
					  is_error && output_is_sentence(&outcome->shown) &&
						  !echoes_success(candidate->outcome, scene))
		return reported("a handler reported an error of its own");
	if (!is_silent(candidate, scene))
		return guessed("the program goes on to print something");
	flaw = half_done(candidate, scene);
	if (flaw || !may_be_dropped(outcome, scene))
		return guessed(flaw ?: "the work would be missing without a word");
	return dropped("a handler gave the command up, and the program claims nothing");
}

static struct judgement grade_raised_exit(const struct candidate *candidate,
					  const struct scene *scene, struct judgement heard)
{
	if (candidate->rollback && !scene->serves)
		return heard;
	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	if (!scene_is_batch(scene))
		return guessed(EXITS_IN_VAIN);
	if (candidate->outcome->makes_files || candidate->outcome->renames)
		return guessed("it saves files on its way out");
	/* Where the error has a stream of its own, what is like a success must not come out. */
	if (!candidate->plan.hangs_up &&
	    output_holds(&candidate->outcome->errors, scene->message) &&
	    echoes_success(candidate->outcome, scene))
		return wanting(WANT_HANG_UP);
	return heard;
}

/* A runtime's scripts may well go on after an error. A raiser may have skipped only a word. */
static bool may_go_on(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	return candidate->way != WAY_PROFILE && outcome->reads_input && !outcome->input_buffer &&
	       (left_frames(candidate, scene) || outcome->handed_over) &&
	       !output_is_silent(&outcome->shown, &outcome->shown, MESSAGE_MARK);
}

/* Where errors have a stream of their own, all else is a result, but for a remark on the error. */
static bool goes_on(const struct candidate *candidate, const struct scene *scene)
{
	return may_go_on(candidate, scene) && !is_silent(candidate, scene) &&
	       !stops_short(candidate->outcome, scene) &&
	       ((output_holds(&candidate->outcome->errors, scene->message) &&
		 !output_is_prose(&candidate->outcome->shown)) ||
		echoes_success(candidate->outcome, scene));
}

/* It has not reported our message, or is still doing so, when the trial's time is up. */
static bool may_hang(const struct outcome *outcome, const struct scene *scene)
{
	return outcome->ending == ENDING_TIMEOUT && !scene->recursion &&
	       (!outcome->told || outcome->shown.size + outcome->errors.size > OUTCOME_MAX_TEXT);
}

struct judgement grade_raise(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	struct judgement heard =
		reported(outcome->told ? "the program reported our message as an error" :
					 "the runtime took the error");
	/* A prompt loop may take the error to mean that the command goes on in the next line. */
	bool swallowed = outcome->terminal && !outcome->told && !output_weight(&outcome->errors);
	/* A runtime's error that comes by a return passes no handler in the frames that it discards. */
	bool may_dangle = !candidate->plan.raises && outcome->held & scene->anchors;
	const char *flaw;

	if (!is_heard(candidate, scene))
		return grade_unheard(candidate, scene);
	if (outcome->ending == ENDING_EXITS)
		return grade_raised_exit(candidate, scene, heard);
	if (!scene->surveyed && (may_dangle || may_hang(outcome, scene)))
		return wanting(WANT_SURVEY);
	if (may_dangle && dangling_anchors(candidate, scene))
		return rejected(LEAVES_POINTER);
	if (may_hang(outcome, scene) && scene->waiting)
		return rejected("it runs on, where the operation itself would have come to wait");
	if (scene_is_request(scene, outcome))
		return for_client(candidate, scene, heard);
	if (takes_blank_line(outcome) && output_keeps_prompt(outcome) && !outcome->typed_ahead &&
	    !may_store(candidate, scene) && !swallowed && !may_go_on(candidate, scene) &&
	    (!scene->locks_files || candidate->rollback))
		return heard;
	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	/* After a fault in a line editor, the probes still have half a line. */
	if (candidate->plan.clears_input ?
		    !takes_blank_line(outcome) || !output_keeps_prompt(outcome) :
		    !is_ready(outcome, scene))
		return rejected("it leaves the program unready for its next command");
	if (swallowed && changes_prompt(outcome, scene))
		return rejected("the error is swallowed, and the prompt is another");
	if (swallowed && !output_weight(&outcome->shown) && outcome->rest < scene->loop)
		return rejected(
			"the program waits for more of the command before it sees the error");
	if (goes_on(candidate, scene))
		return guessed("the program reports the error, and goes on with the command");
	/* What is left in a stream's buffer would be written at the exit, over a later attempt. */
	if (scene->persists && outcome->stored > outcome->exported && scene_exports(scene))
		return rejected("it leaves part of a file in a buffer");
	flaw = candidate->rollback ? NULL : locked_file(outcome, scene);
	if (!flaw && scene->persists && scene_audience(scene).probe_stores)
		flaw = half_done(candidate, scene);
	return flaw ? rejected(flaw) : heard;
}
