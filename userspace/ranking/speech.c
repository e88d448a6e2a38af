// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/speech.h"

#include "trial/output.h"

const struct text no_text;

/* The start of an answer that was waiting in a buffer ends no line either. */
static bool is_prompt(const struct outcome *idle, const struct scene *scene)
{
	bool contradicted = false;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *probe = scene->trials[i];

		if (!scene->probes[i] || probe == idle || !probe->reads_input ||
		    !output_weight(&probe->shown))
			continue;
		if (output_has_prompt(&probe->shown))
			return true;
		contradicted = true;
	}
	return !contradicted || output_has_prompt(&idle->next_shown);
}

/* The operation's own frames may print the prompt, and then a blank line brings it out. */
static const struct text *idle_text(const struct scene *scene)
{
	const struct outcome *idle = scene->idle;

	if (idle && output_has_prompt(&idle->shown) && is_prompt(idle, scene))
		return &idle->shown;
	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *trial = scene->trials[i];

		/* Any other trial may be in the middle of a command, with a prompt that says so. */
		if ((!idle || trial == idle || idle->next_ending != ENDING_WAITS) &&
		    trial->next_ending == ENDING_WAITS && output_has_prompt(&trial->next_shown))
			return &trial->next_shown;
	}
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->reads_input &&
		    output_prompt_follows(&scene->trials[i]->shown))
			return &scene->trials[i]->shown;
	return &no_text;
}

/* A command that would have had no answer loses none. */
bool may_be_dropped(const struct outcome *outcome, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count && outcome->owes_nothing; i++)
		if (scene->probes[i] && output_weight(&scene->trials[i]->shown))
			return false;
	return outcome->converses || (outcome->owes_nothing && scene_audience(scene).finished);
}

/* What the program had yet to flush at the fault comes out in every trial, ahead of our message. */
bool is_silent(const struct candidate *candidate, const struct scene *scene)
{
	const struct text *shown = &candidate->outcome->shown;
	struct text rest;

	if (scene->idle && candidate->outcome->told) {
		output_without_start(shown, &scene->idle->shown, &rest);
		if (output_holds(&rest, scene->message))
			shown = &rest;
	}
	return output_is_silent(shown, idle_text(scene), scene->message);
}

bool complains(const struct outcome *outcome, const struct outcome *other)
{
	return output_weight(&outcome->errors) > (other ? output_weight(&other->errors) : 0);
}

bool logs_more(const struct outcome *outcome, const struct outcome *other)
{
	return complains(outcome, other) || outcome->logged > (other ? other->logged : 0);
}

bool repeats_answer(const struct outcome *outcome, const struct outcome *other,
		    const struct scene *scene)
{
	return output_overlaps(&outcome->shown, &other->shown, idle_text(scene));
}

bool echoes_success(const struct outcome *outcome, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] && repeats_answer(outcome, scene->trials[i], scene))
			return true;
	return false;
}

bool stops_short(const struct outcome *outcome, const struct scene *scene)
{
	return scene->unharmed && output_begins(&scene->unharmed->shown, &outcome->shown);
}

bool paints_error(const struct outcome *outcome)
{
	return outcome->told && outcome->terminal && output_paints(&outcome->shown);
}

bool changes_prompt(const struct outcome *outcome, const struct scene *scene)
{
	return output_has_prompt(&outcome->shown) &&
	       output_is_silent(&outcome->shown, &outcome->shown, NULL) &&
	       !output_is_silent(&outcome->shown, idle_text(scene), NULL);
}

bool does_more(const struct outcome *outcome, const struct scene *scene)
{
	return outcome->ending == ENDING_UNMODELLED ||
	       (outcome->ending == ENDING_WAITS &&
		!output_is_silent(&outcome->shown, idle_text(scene), NULL));
}

bool passes_for_result(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] &&
		    output_embeds(&outcome->shown, &scene->trials[i]->shown, scene->message))
			return true;
	return candidate->plan.forwards && !complains(outcome, scene->idle) &&
	       !output_labels(&outcome->shown, scene->message);
}

/* What it prints there with the operation left out is no complaint. */
bool answers_on_errors(const struct outcome *outcome, const struct scene *scene)
{
	const struct outcome *whole = scene->unharmed;
	unsigned int usual = scene->idle ? output_lines(&scene->idle->errors) : 0;

	return usual && outcome_waits(whole) && !does_more(whole, scene) &&
	       output_lines(&whole->errors) > usual &&
	       output_lines(&outcome->errors) >= output_lines(&whole->errors) + outcome->told;
}
