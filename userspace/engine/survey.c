// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two trials that are never applied frame the others. In one the operation goes on, on made-up
 * values, and shows what its success would have looked like. In the other it is left out.
 */
#include <sys/param.h>

#include "engine/search.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"
#include "trial/output.h"

enum {
	MAX_PROBES = 20,
	MAX_EXITS = 2,
	MAX_BRANCHES = 3,
	MAX_REMADE = 8, /* frames */
};

/* A probe may return from anything that a call expects to come back. */
static bool can_probe(struct context *context, unsigned int frame)
{
	return strategy_can_return(context, frame) ||
	       (frame && frame == context->first && !context_is_raised(context));
}

static const struct outcome *find_wait(struct search *search)
{
	struct context *context = search->context;
	const struct outcome *outcome = search_go_on(search);
	unsigned int probes = 0, exits = 0;

	if (context->recursion)
		outcome = NULL;
	for (unsigned int frame = MAX(context->first, context->recursion);
	     !outcome_waits(outcome) && frame < context->stack.count && probes < MAX_PROBES;
	     frame++) {
		bool unused = can_probe(context, frame) && fate_is_unused(context, frame);

		exits += outcome &&
			 (outcome->ending == ENDING_EXITS || outcome->ending == ENDING_TIMEOUT);
		if (exits > MAX_EXITS)
			break;
		outcome = NULL;
		for (int32_t value = 0;
		     can_probe(context, frame) && value <= !unused && !outcome_waits(outcome);
		     value++) {
			struct candidate *probe = search_return(search, frame, value, true);

			outcome = probe ? probe->outcome : NULL;
			probes++;
		}
	}
	return outcome_waits(outcome) ? outcome : NULL;
}

/* A return straight into the loop that waits, with whichever value lets it go on waiting. */
static const struct candidate *find_idle(struct search *search)
{
	static const int32_t values[] = { 0, 1, -1 };
	struct scene *scene = &search->scene;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct candidate *idle =
			strategy_can_return(search->context, scene->loop) ?
				search_return(search, scene->loop, values[i], false) :
				NULL;

		if (idle && outcome_waits(idle->outcome) && idle->outcome->rest <= scene->loop)
			return idle;
	}
	return NULL;
}

/* Who is answered need not be who asked. The frames know that, among other small numbers. */
static void trace_client(struct search *search, const struct candidate *idle)
{
	int answered = scene_audience(&search->scene).client;
	struct suspect suspects[SUSPECTS_MAX];
	unsigned int count = suspects_find(search->context, search->scene.loop, suspects), frames;
	struct patch patch;

	if (!plan_lower(search->context, &idle->plan, &patch, &frames))
		return;
	for (unsigned int i = 0; i < count && !trials_are_late(&search->trials); i++) {
		if (suspects[i].fd == answered || suspects[i].registered ||
		    trial_suspect(&search->trials, &patch, &suspects[i])) {
			search->scene.traced_client = suspects[i].fd;
			return;
		}
	}
	if (answered != NO_CLIENT && !count)
		search->scene.traced_client =
			suspects_rival(search->context, search->scene.loop, answered);
	/* The fault may have come after the reply was queued. */
	if (answered == NO_CLIENT && idle->outcome->peer_count == 1 &&
	    idle->outcome->peers->accepted)
		search->scene.traced_client = idle->outcome->peers->fd;
}

void search_set_idle(struct search *search, const struct candidate *idle)
{
	search->scene.idle = idle->outcome;
	if (scene_is_request(&search->scene, idle->outcome) && idle->outcome->waits_on < 0)
		trace_client(search, idle);
}

static void forget_trials(struct search *search)
{
	struct scene *scene = &search->scene;
	struct candidates *tried = &search->tried;
	unsigned int kept = 0;

	scene->trial_count = 0;
	scene->unharmed = NULL;
	scene->failure = NULL;
	for (unsigned int i = 0; i < tried->count; i++)
		if (tried->all[i]->way != WAY_RETURN)
			tried->all[kept++] = tried->all[i];
	tried->count = kept;
}

/* All that was seen so far ran the later commands too, so it is seen afresh. */
static void set_blanking(struct search *search, struct own_input hidden)
{
	search->trials.hidden = hidden;
	forget_trials(search);
}

/* An answer that changes with the first byte of each line is to a line that has yet to be begun. */
static bool answers_later_line(struct search *search, const struct outcome *before)
{
	const struct outcome *spoilt;

	forget_trials(search);
	search->trials.blanks_initials = true;
	spoilt = find_wait(search);
	search->trials.blanks_initials = false;
	forget_trials(search);
	return spoilt && !output_overlaps(&spoilt->shown, &before->shown, &before->shown);
}

/*
 * A program that reads ahead for itself runs its later commands in every trial, unless they are
 * blanked. But some run a command from that very buffer, and its answer then goes too.
 */
static const struct outcome *blank_input(struct search *search, const struct outcome *before)
{
	struct own_input buffer = { before->input_buffer, before->input_size };
	const struct outcome *after;

	if (output_is_silent(&before->shown, &before->shown, NULL))
		return before;
	set_blanking(search, scanner_narrow(search->context, buffer));
	after = find_wait(search);
	if (after && (search->trials.hidden.scanned ||
		      output_overlaps(&after->shown, &before->shown, &before->shown)))
		return after;
	if (!after || !answers_later_line(search, before))
		set_blanking(search, (struct own_input){ 0 });
	return find_wait(search);
}

static bool some_trial_exits_well(const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->ending == ENDING_EXITS && !scene->trials[i]->status)
			return true;
	return false;
}

/* Where the trials end the program, that may be the doing of a later command. */
static const struct outcome *find_wait_without_farewell(struct search *search)
{
	struct farewells *farewells = &search->trials.farewells;
	const struct outcome *waiting;

	if (!some_trial_exits_well(&search->scene))
		return NULL;
	*farewells = farewells_find(search->context);
	if (!farewells->count)
		return NULL;
	set_blanking(search, (struct own_input){ 0 });
	waiting = find_wait(search);
	if (waiting && waiting->reads_input)
		return waiting;
	farewells->count = 0;
	set_blanking(search, (struct own_input){ 0 });
	return find_wait(search);
}

/* What takes commands from a pipe need not prompt or flush, and so may look like a filter. */
static const struct outcome *find_conversation(struct search *search, const struct outcome *waiting)
{
	const struct outcome *babbled = search_follow_probe(search, waiting, SEQUEL_NONSENSE);

	if (!babbled || !babbled->converses)
		return waiting;
	search->trials.converses = true;
	forget_trials(search);
	return find_wait(search);
}

/*
 * A probe is in the middle of a line if it only echoes a key and gives no prompt until the line
 * ends, or if only that end makes it give the terminal back.
 */
static void find_mid_line(struct scene *scene, const struct outcome *probe)
{
	size_t said = output_weight(&probe->shown) + output_weight(&probe->errors);

	scene->unprompted = probe->typed_ahead && said <= 1;
	scene->mid_line |=
		(scene->unprompted && output_weight(&probe->next_shown) > said) ||
		(probe->typed_ahead && !probe->sets_terminal && probe->next_sets_terminal);
}

/* Which way a caller branches may decide whether anything is written, so each way is gone. */
void search_probe_within(struct search *search, unsigned int limit)
{
	struct context *context = search->context;
	unsigned int from = MAX(context->first, context->recursion), probed = 0;

	for (unsigned int frame = from; frame <= limit && probed < MAX_BRANCHES; frame++) {
		if (!can_probe(context, frame) ||
		    (scene_audience(&search->scene).finished &&
		     (frame == limit || !fate_in_frame(context, frame, constant(0)).tested)))
			continue;
		search_return(search, frame, 0, true);
		search_return(search, frame, 1, true);
		probed++;
	}
}

/* A frame that returns and is made again looks as if it had stayed, until its return is spoilt. */
struct round search_find_round(struct search *search)
{
	struct context *context = search->context;
	const struct outcome *waiting;

	search_survey(search);
	waiting = search->scene.waiting;
	if (!waiting || (!waiting->reads_input && !search->scene.serves))
		return (struct round){ 0 };
	for (unsigned int frame = waiting->rest;
	     frame <= waiting->rest + MAX_REMADE && frame + 1 < context->stack.count; frame++) {
		const struct outcome *unwound;

		search->trials.loop_caller = context_frame(context, frame + 1);
		unwound = search_follow_probe(search, waiting, SEQUEL_UNWIND);
		if (!unwound || unwound->ending != ENDING_FAULTS)
			return (struct round){ frame, unwound ? unwound->waiter : NULL };
		/* These frames may be a reader's, and no trial is given the rest of its line. */
		if (waiting->line_may_remain)
			break;
	}
	return (struct round){ 0 };
}

void search_set_loop(struct search *search, unsigned int frame)
{
	struct scene *scene = &search->scene;
	const struct candidate *idle;

	scene->loop = frame;
	if ((scene->serves || scene->persists) && !scene_audience(scene).finished) {
		search_probe_within(search, frame);
		search_press_on(search);
	}
	idle = find_idle(search);
	if (idle)
		search_set_idle(search, idle);
}

/* A batch command may listen for a remote control, or for other processes of its own. */
static bool only_listens(struct search *search)
{
	const struct outcome *whole = search->scene.unharmed;

	return whole && whole->ending == ENDING_EXITS && !whole->status &&
	       !descriptors_have(&search->context->descriptors, DESCRIPTOR_ACCEPTED);
}

void search_survey(struct search *search)
{
	struct scene *scene = &search->scene;
	const struct outcome *waiting;

	if (scene->surveyed)
		return;
	scene->surveyed = true;

	waiting = find_wait(search) ?: find_wait_without_farewell(search);
	if (waiting && waiting->input_buffer)
		waiting = blank_input(search, waiting);
	if (waiting && waiting->ends_well)
		waiting = find_conversation(search, waiting);
	if (!waiting) {
		scene->serves &= !only_listens(search);
		return;
	}
	scene->waiting = waiting;
	find_mid_line(scene, waiting);
	search_set_loop(search, MAX(waiting->rest, 1));
}
