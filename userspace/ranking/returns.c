// SPDX-License-Identifier: GPL-2.0-only
/* Grades a candidate that returns early, after a report or without one. */
#include <string.h>

#include "ranking/flaws.h"
#include "ranking/judges.h"
#include "ranking/speech.h"
#include "trial/output.h"

static bool is_failure(const struct candidate *candidate)
{
	return candidate->plan.forwards || fate_is_failure(&candidate->fate, candidate->plan.value);
}

/* Other values that end an operation early may mean "none", "false" or "later". */
static bool is_error_code(const struct candidate *candidate)
{
	return is_failure(candidate) && (candidate->plan.forwards || candidate->plan.value < 0 ||
					 (candidate->plan.value && candidate->fate.announced));
}

static struct judgement grade_exit(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *rival = candidate->rival;
	const struct fate *fate = &candidate->fate;
	bool writes = outcome->makes_files || outcome->stored ||
		      !output_is_silent(&outcome->shown, &no_text, scene->message);

	if (!scene_is_batch(scene))
		return guessed(EXITS_IN_VAIN);
	if (outcome->renames)
		return guessed("it replaces a file on its way out");
	if (!outcome->told && !(fate->own && fate->tested))
		return guessed("the value is not one by which the callee fails");
	if (candidate->plan.forwards)
		return writes ?
			       guessed("the program goes on to write results") :
			       reported(
				       "the program reported our message, and ends with a failure");
	if (writes && !is_failure(candidate) && !candidate->plan.hangs_up)
		return outcome->told && !outcome->makes_files && !outcome->stored ?
			       wanting(WANT_HANG_UP) :
			       guessed("the program goes on to write results");
	if (!rival)
		return wanting(WANT_RIVAL);
	/* A program that goes on to other work must be seen to know that this has failed. */
	if (writes ? rival->ending != ENDING_EXITS || rival->status :
		     rival->ending == ENDING_EXITS && rival->status == outcome->status &&
			     !(fate->gives_up && complains(outcome, rival)))
		return guessed("no other value was seen to end better");
	return reported("the program's own error path ends it with a failure");
}

static struct judgement grade_request(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const struct fate *fate = &candidate->fate;
	int client = scene_audience(scene).client;
	const struct peer *reply = outcome_peer(outcome, client);
	const struct peer *queued = scene->idle ? outcome_peer(scene->idle, client) : NULL;
	/* What a request's handler gives its loop is a status, wherever the loop keeps it. */
	bool at_root = candidate->plan.frame == scene->loop && (fate->only_tested || fate->own);

	if (candidate->way == WAY_REPORT)
		return outcome->told_client && is_error_code(candidate) &&
				       !candidate->plan.forwards ?
			       for_client(candidate, scene,
					  reported("the client was sent our message as an error")) :
			       rejected("the client was not sent our message");
	if (is_failure(candidate)) {
		if (!candidate->rival)
			return wanting(WANT_RIVAL);
		if (!same_end(outcome, candidate->rival, client))
			return for_client(
				candidate, scene,
				reported("the callee's own failure value takes the error path"));
	}
	if (!fate->unused && !fate->gives_up && !at_root)
		return guessed("the value would be made up");
	if (!scene->idle && outcome->rest > scene->loop)
		return guessed("it leaves the loop, which no trial has come back to");
	/* Requests that came behind it are answered too, so less than a success's reply is none. */
	if (reply && reply->size > (queued ? queued->size : 0) &&
	    reply->size >= scene_longest_reply(scene, client))
		return guessed("the program goes on to answer the request");
	return for_client(candidate, scene, dropped("the request is given up without an answer"));
}

/* A screen has no line ends, so the line with our message may hold a result too. */
static bool stops_command(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *plain = candidate->rival;

	if (!plain)
		return false;
	if (paints_error(outcome) && !candidate->fate.unused && plain->ending == ENDING_WAITS &&
	    output_weight(&outcome->shown) >= output_weight(&plain->shown) + strlen(scene->message))
		return false;
	return does_more(plain, scene);
}

/* Our message comes bare, and runs on into all that the return alone prints. */
static bool only_prints(const struct candidate *candidate, const struct scene *scene)
{
	return candidate->outcome->shown.size ==
	       candidate->rival->shown.size + strlen(scene->message);
}

static struct judgement grade_report(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *plain = candidate->rival;
	const struct fate *fate = &candidate->fate;
	bool fails = fate->gives_up || is_failure(candidate) || (fate->announced && fate->tested);
	/* A report that ends no line would hide what the command goes on to print. */
	bool hides_result =
		plain && output_extends(&outcome->shown, &plain->shown) && does_more(plain, scene);

	if (!outcome->told)
		return rejected("our message did not come out");
	if (!outcome->told_user)
		return guessed("our message went only to a log");
	if (outcome->unflushed && outcome->terminal)
		return rejected("our message would come out with the next command's answer");
	/* After an error code, a probe that begins with the same words has only failed too. */
	if (passes_for_result(candidate, scene) &&
	    (candidate->plan.forwards || !is_error_code(candidate) || !fate->gives_up ||
	     !output_labels(&outcome->shown, scene->message)))
		return rejected("our message came out as if it were the result");
	if (hides_result && (echoes_success(plain, scene) || only_prints(candidate, scene)))
		return guessed("the program goes on with the command");
	/* Where the value says nothing, the report must stop what the return alone goes on to do. */
	if (is_silent(candidate, scene) && !hides_result &&
	    (fails || stops_command(candidate, scene)))
		return reported("the program reported our message as an error");
	if (((outcome->relayed &&
	      (fails || (fate->own && fate->tested && candidate->plan.value))) ||
	     is_error_code(candidate)) &&
	    !echoes_success(candidate->outcome, scene))
		return reported("the program's error path passed our message on");
	return guessed("the program goes on with the command");
}

static bool names_cause(const struct outcome *outcome, const struct scene *scene)
{
	return output_holds(&outcome->shown, scene->cause) ||
	       output_holds(&outcome->errors, scene->cause);
}

/* Errors are often printed where results are. Only an error code that no frame outlives will do. */
static struct judgement grade_noisy(const struct candidate *candidate, const struct scene *scene)
{
	const struct fate *fate = &candidate->fate;

	/* -1 is as often "not found". */
	if (!is_error_code(candidate) || (candidate->plan.value == -1 && !fate->announced) ||
	    !fate->gives_up || fate->clean_to < scene->loop)
		return guessed("the program goes on to print something");
	if (output_is_word(&candidate->outcome->shown))
		return guessed("what it prints is one word, as a result may be");
	if (!candidate->rival)
		return wanting(WANT_RIVAL);
	if (candidate->rival->ending != ENDING_WAITS || echoes_success(candidate->outcome, scene))
		return guessed("what it prints is like what a success prints");
	return reported("the callee's own error code makes the program report an error");
}

/* The code says that an outer frame may go on. If it does, that is not as far as the answer. */
static struct judgement grade_unclean(const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count && scene->last_resort; i++)
		if (scene->probes[i] && does_more(scene->trials[i], scene))
			return dropped("the command is stopped short of its answer");
	return guessed("an outer frame goes on with the command");
}

static struct judgement grade_command(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *rival = candidate->rival;
	const struct fate *fate = &candidate->fate;
	bool at_root = candidate->plan.frame == scene->loop && fate->only_tested;

	if (answers_on_errors(outcome, scene))
		return guessed("the program goes on to print something");
	if (candidate->way == WAY_REPORT)
		return grade_report(candidate, scene);
	/* The errno that we set is as much our message, in the program's own words. */
	if (is_failure(candidate) && names_cause(outcome, scene) &&
	    (is_silent(candidate, scene) || fate->clean_to >= scene->loop))
		return reported(
			"the callee's own failure value makes the program report our errno");
	if (!is_silent(candidate, scene))
		return grade_noisy(candidate, scene);
	/* Where each trial loads the code that reports errors, there is no time to look for better. */
	if ((fate->own || (fate->gives_up && outcome->loads)) && fate->tested &&
	    complains(outcome, scene->idle)) {
		if (!rival)
			return wanting(WANT_RIVAL);
		if (rival->ending == ENDING_WAITS ? complains(outcome, rival) : fate->gives_up)
			return reported("a failure value makes the program complain");
	}
	if (!fate->unused && !fate->gives_up && !at_root && !is_error_code(candidate))
		return guessed("the value would be made up");
	if (!may_be_dropped(outcome, scene))
		return guessed("the work would be missing without a word");
	if (fate->clean_to >= scene->loop)
		return dropped("the command is given up, and the program claims nothing");
	/* 0 and 1 may be a predicate's answer. Any other code of its own says how the callee failed. */
	if (!is_failure(candidate) ||
	    ((uint64_t)candidate->plan.value <= 1 && !is_error_code(candidate)))
		return grade_unclean(scene);
	if (scene->hoards && candidate->plan.frame < scene->recursion)
		return dropped("the innermost turn fails, as it would with no descriptor left");
	if (!rival)
		return wanting(WANT_RIVAL);
	return does_more(rival, scene) ?
		       reported("the callee's own error code stops the command short") :
		       guessed("another value behaves no differently");
}

struct judgement grade_return(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const char *flaw;

	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	if (outcome->ending == ENDING_EXITS)
		return grade_exit(candidate, scene);
	flaw = skipped_cleanup(candidate, scene) ?: half_done(candidate, scene);
	if (flaw)
		return rejected(flaw);
	if (scene_is_request(scene, outcome))
		return grade_request(candidate, scene);
	return outcome->reads_input ? grade_command(candidate, scene) :
				      guessed("the program did not go back to its input");
}
