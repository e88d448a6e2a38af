// SPDX-License-Identifier: GPL-2.0-only
/* Grades a candidate that can only drop a command: by an interrupt, or by going round the loop. */
#include "ranking/flaws.h"
#include "ranking/judges.h"
#include "ranking/speech.h"
#include "trial/output.h"

/*
 * A flag may be seen only once the command has stored the value that we return, or not until the
 * next command. So that value alone must go on to do something, and the flag must stop it.
 */
static bool flag_stops_command(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *plain = candidate->rival;

	if (plain->ending == ENDING_FAULTS || plain->repeated)
		return true;
	return does_more(plain, scene) && output_weight(&plain->shown) &&
	       !repeats_answer(outcome, plain, scene);
}

/* After an error, a probe's prompt may be a debugger's. */
static bool has_seen_prompt(const struct outcome *outcome, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *trial = scene->trials[i];

		if ((scene->probes[i] || trial == scene->idle) && trial->reads_input &&
		    output_is_silent(&trial->errors, &trial->errors, NULL) &&
		    output_shares_prompt(outcome, trial))
			return true;
	}
	return false;
}

static struct judgement grade_interrupt(const struct candidate *candidate,
					const struct scene *scene)
{
	if (candidate->plan.raises && !left_frames(candidate, scene))
		return rejected("the interrupt asks what to do");
	if (candidate->outcome->signals)
		return rejected("the interrupt would be passed on, perhaps to another process");
	if (output_prompts(candidate->outcome) && !has_seen_prompt(candidate->outcome, scene))
		return guessed("it ends at a prompt that no probe has shown");
	if (echoes_success(candidate->outcome, scene) ||
	    (!candidate->plan.raises && !flag_stops_command(candidate, scene)))
		return guessed("the interrupt is not seen to stop the command");
	return dropped("the program gives the command up, as it does after Ctrl-C");
}

static struct judgement grade_next_round(const struct candidate *candidate,
					 const struct scene *scene)
{
	const struct outcome *probe = scene->waiting;

	/* With no answer and no prompt, the fault may have been in reading the command. */
	if (!output_weight(&probe->shown) && !output_weight(&probe->errors))
		return guessed("no command was seen to end");
	if (!is_silent(candidate, scene) &&
	    (scene->idle || !output_is_silent(&candidate->outcome->shown, &probe->shown, NULL)))
		return guessed("the program goes on to print something");
	/* The place may lie in an outer loop, where the program sets itself up anew. */
	if (!output_only_prompts(&candidate->outcome->errors) &&
	    complains(candidate->outcome, scene->idle))
		return guessed("the program does more than prompt");
	return dropped("the command is given up, and the program claims nothing");
}

/* The round may have been meant for other clients too, and the next must hear of them again. */
static struct judgement grade_server_round(const struct candidate *candidate,
					   const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const char *flaw = skipped_cleanup(candidate, scene);

	if (flaw)
		return rejected(flaw);
	if (outcome->hears_once)
		return rejected("the events of other clients in that round would be lost");
	return for_client(candidate, scene, dropped("the request is given up without an answer"));
}

struct judgement grade_drop(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const char *flaw;

	if (outcome->ending == ENDING_WAITS && scene_is_request(scene, outcome))
		return grade_server_round(candidate, scene);
	if (outcome->ending != ENDING_WAITS || !outcome->reads_input)
		return guessed("the program did not go back to its input");
	if (output_prompts(scene->waiting) != output_prompts(outcome))
		return rejected("it leaves the program with another prompt");
	flaw = skipped_cleanup(candidate, scene) ?: half_done(candidate, scene);
	if (flaw)
		return rejected(flaw);
	if (!may_be_dropped(outcome, scene))
		return guessed("the work would be missing without a word");
	return candidate->way == WAY_INTERRUPT ? grade_interrupt(candidate, scene) :
						 grade_next_round(candidate, scene);
}
