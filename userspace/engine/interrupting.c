// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that handles Ctrl-C has a way, written by its author, to give up a command wherever
 * that has got to. Its handler jumps, or sets a flag that the command looks at between its steps.
 */
#include <signal.h>

#include "engine/stages.h"
#include "strategy/strategy.h"
#include "trial/handler.h"

enum {
	MAX_FRAMES = 4,
};

static struct candidate *try_copy(struct search *search, const struct candidate *model)
{
	struct candidates list = { .count = 0 };
	struct candidate *candidate = candidates_add(&list, search->context, model);

	search_try(search, candidate, false);
	search_judge(search, candidate, true);
	return candidate;
}

static void try_return(struct search *search, struct candidate model, const struct candidate *way)
{
	const struct candidate *plain =
		search_return(search, way->plan.frame, way->plan.value, true);

	if (!plain)
		return;
	model.plan.frame = way->plan.frame;
	model.plan.value = way->plan.value;
	model.fate = way->fate;
	model.rival = plain->outcome;
	try_copy(search, &model);
}

static void try_flag(struct search *search, struct candidate model)
{
	struct context *context = search->context;
	unsigned int frames = 0;

	model.plan.raises = false;
	for (unsigned int frame = context->first;
	     frame < context->stack.count && frames < MAX_FRAMES; frame++) {
		struct candidates ways = { .count = 0 };

		strategy_returns(context, frame, &ways);
		frames += !!ways.count;
		for (unsigned int i = 0; i < ways.count && !search->best; i++)
			try_return(search, model, ways.all[i]);
	}
}

void try_interrupts(struct search *search)
{
	struct context *context = search->context;
	struct candidate model = { STRATEGY_INTERRUPT, WAY_INTERRUPT };

	search_survey(search);
	/* To a server it means "shut down", and a program that blocks it is not ready for it. */
	if (search->best || search->scene.serves || !search->scene.waiting ||
	    !(search->settings->strategies & BIT(STRATEGY_INTERRUPT)) ||
	    context->thread.blocked & BIT(SIGINT - 1))
		return;
	model.subject = trial_find_handler(&search->trials, SIGINT);
	if (!model.subject)
		return;
	model.plan.steps[model.plan.step_count++] = (struct step){
		STEP_CALL,
		model.subject,
		{ { .number = SIGINT }, { ARGUMENT_SCRATCH }, { ARGUMENT_SCRATCH } },
	};
	model.plan.raises = true;
	model.plan.frame = strategy_raise_frame(context);
	if (try_copy(search, &model)->outcome->returned)
		try_flag(search, model);
}
