// SPDX-License-Identifier: GPL-2.0-only
/*
 * Discarded frames may leave a lexer in the middle of a command, or half an answer in a buffer,
 * which a blank line does not show. So the program is given the same command again, or else a word.
 * What that brings is set beside what it brings in witnesses, the trials that discard fewer frames.
 */
#include <string.h>
#include <sys/param.h>

#include "engine/search.h"
#include "ranking/speech.h"
#include "trial/follow_up.h"
#include "trial/output.h"

enum {
	MAX_WITNESSES = 2,
	MAX_RETORT = 1024, /* bytes of an answer to the word that is not over in time */
};

struct witnesses {
	const struct candidate *all[MAX_WITNESSES]; /* NULL stands for going on */
	unsigned int count;
};

const struct outcome *search_follow(struct search *search, const struct candidate *tried,
				    bool probe, enum sequel sequel)
{
	struct outcome *first = tried ? tried->outcome : search->scene.unharmed;
	struct candidate again = tried ? *tried : (struct candidate){ 0 };

	if (first->sequels[sequel] && sequel != SEQUEL_UNWIND)
		return first->sequels[sequel];
	search->trials.sequel = sequel;
	if (tried) {
		search_run(search, &again, probe);
	} else {
		again.outcome = program_alloc(&search->context->program, sizeof(*again.outcome));
		trial_go_on(&search->trials, again.outcome);
	}
	search->trials.sequel = SEQUEL_BLANK;
	return first->sequels[sequel] = again.outcome;
}

const struct outcome *search_follow_probe(struct search *search, const struct outcome *probe,
					  enum sequel sequel)
{
	for (unsigned int i = 0; i < search->tried.count; i++)
		if (search->tried.all[i]->outcome == probe)
			return search_follow(search, search->tried.all[i], true, sequel);
	return probe == search->scene.unharmed ? search_follow(search, NULL, true, sequel) : NULL;
}

static bool is_witness(const struct outcome *outcome)
{
	return outcome_waits(outcome) && outcome->next_ending == ENDING_WAITS;
}

/* Silence is no answer, and nor is a new crash or a hang. */
static bool answers(const struct outcome *outcome)
{
	if (outcome->next_ending == ENDING_FAULTS || outcome->next_ending == ENDING_BLOCKED)
		return outcome->next_same_fault;
	return outcome->next_ending != ENDING_WAITS || !output_only_prompts(&outcome->next_shown);
}

static bool is_steady(const struct outcome *outcome)
{
	return is_witness(outcome) && answers(outcome) && !outcome->next_differs;
}

/* A first answer that is unlike the second has been spoilt by what the failed command left. */
static bool is_steadier(const struct outcome *a, const struct outcome *b)
{
	return is_steady(a) && b->next_differs;
}

static bool agree(const struct outcome *a, const struct outcome *b)
{
	return a->next_ending == b->next_ending && a->next_waited == b->next_waited &&
	       output_same(&a->next_shown, &b->next_shown);
}

static struct witnesses find_witnesses(struct search *search, const struct candidate *candidate)
{
	struct witnesses found = { .count = 0 };

	search_survey(search);
	if (is_witness(search->scene.unharmed))
		found.all[found.count++] = NULL;
	for (unsigned int i = 0; i < search->tried.count && found.count < MAX_WITNESSES; i++) {
		const struct candidate *other = search->tried.all[i];

		if (other->way == WAY_RETURN && !other->misreads &&
		    other->plan.frame < candidate_discards(candidate) + candidate->plan.raises &&
		    is_witness(other->outcome))
			found.all[found.count++] = other;
	}
	return found;
}

/* After the program's own clean-up for an error, any answer will do. */
static bool is_tidied_up(const struct candidate *candidate)
{
	if (candidate->plan.raises || paints_error(candidate->outcome))
		return candidate->outcome->told;
	return candidate->nearest && candidate->plan.value < -1 &&
	       fate_is_failure(&candidate->fate, candidate->plan.value);
}

/* Whether the program answers after some other way out, where its own error path has run. */
static bool is_answered_elsewhere(const struct search *search, enum sequel sequel)
{
	for (unsigned int i = 0; i < search->tried.count; i++) {
		const struct candidate *other = search->tried.all[i];

		if (is_tidied_up(other) && is_steady(other->outcome->sequels[sequel]))
			return true;
	}
	return false;
}

/*
 * Whether a witness answers as @ours does; or @otherwise if none is fit to be asked. A witness may
 * be in the very same muddle, so if ours has no answer, none of them may have one.
 */
static bool is_borne_out(struct search *search, const struct candidate *candidate,
			 enum sequel sequel, bool otherwise)
{
	struct witnesses witnesses = find_witnesses(search, candidate);
	bool compared = false, agreed = false;
	const struct outcome *ours;

	if (!witnesses.count)
		return otherwise;
	ours = search_follow(search, candidate, false, sequel);
	if (!answers(ours) && is_answered_elsewhere(search, sequel))
		return false;
	for (unsigned int i = 0;
	     i < witnesses.count && !(agreed && answers(ours) && !ours->next_differs); i++) {
		const struct outcome *theirs =
			search_follow(search, witnesses.all[i], true, sequel);
		bool fit = is_witness(theirs) || theirs->next_same_fault;

		if (fit && answers(theirs) && (!answers(ours) || is_steadier(theirs, ours)))
			return false;
		if (fit && sequel == SEQUEL_WORD && ours->next_ending == ENDING_TIMEOUT)
			return false;
		if (is_steadier(ours, theirs) ||
		    (is_tidied_up(candidate) && is_steady(ours) && !answers(theirs)))
			continue;
		agreed |= agree(theirs, ours);
		compared |= fit;
	}
	return agreed || (!compared && otherwise);
}

/* Whether the repeat brings just what the command brought when a probe let it go on. */
static bool succeeds(struct search *search, const struct outcome *ours)
{
	const struct scene *scene = &search->scene;
	struct text shown;

	search_survey(search);
	for (unsigned int i = 0; i < scene->trial_count && is_witness(ours) && answers(ours); i++) {
		merge_streams(scene->trials[i], &shown);
		if (scene->probes[i] && output_same(&shown, &ours->next_shown))
			return true;
	}
	return false;
}

/* Whether it brings only a complaint, though the command has been seen to answer without one. */
static bool now_fails(const struct search *search, const struct outcome *ours)
{
	const struct outcome *whole = search->scene.unharmed;

	return is_witness(whole) && does_more(whole, &search->scene) &&
	       output_only_prompts(&whole->errors) && ours->next_complains &&
	       output_only_prompts(&ours->next_answer);
}

/* Whether a repeat is over in time when no frame has been discarded. */
static bool is_quick(struct search *search)
{
	return is_witness(search_go_on(search)) &&
	       search_follow(search, NULL, true, SEQUEL_REPEAT)->next_ending != ENDING_TIMEOUT;
}

/* A fault that does not come again must give way to the command's ordinary answer. */
static bool repeats_well(struct search *search, const struct candidate *candidate,
			 const struct outcome *ours)
{
	bool plausible = ours->next_ending == ENDING_WAITS &&
			 (candidate->plan.raises || (answers(ours) && !ours->next_differs));

	if (ours->next_ending == ENDING_TIMEOUT)
		return !is_quick(search);
	if (ours->next_ending == ENDING_UNMODELLED)
		return true;
	if (ours->next_swallowed || ours->next_ending == ENDING_BLOCKED)
		return false;
	return succeeds(search, ours) ||
	       (!now_fails(search, ours) &&
		is_borne_out(search, candidate, SEQUEL_REPEAT, plausible));
}

static bool never_stops_printing(const struct outcome *outcome)
{
	return outcome->next_ending == ENDING_TIMEOUT && outcome->next_shown.size > MAX_RETORT;
}

/* A prompt that takes the word in silence asks for more of a command, if another prompt does not. */
static bool asks_for_more(struct search *search, const struct outcome *ours)
{
	unsigned int asked = 0;

	if (answers(ours) || !output_prompts(ours))
		return false;
	for (unsigned int i = 0; i < search->tried.count && asked < MAX_WITNESSES; i++) {
		const struct candidate *other = search->tried.all[i];

		if (!is_witness(other->outcome) || !output_prompts(other->outcome) ||
		    output_shares_prompt(ours, other->outcome))
			continue;
		asked++;
		if (answers(search_follow(search, other, false, SEQUEL_WORD)))
			return true;
	}
	return false;
}

static bool takes_word(struct search *search, const struct candidate *candidate)
{
	const struct outcome *ours = search_follow(search, candidate, false, SEQUEL_WORD);

	if (ours->next_swallowed || never_stops_printing(ours) || asks_for_more(search, ours) ||
	    (ours->next_ending == ENDING_BLOCKED && !candidate->plan.raises) ||
	    (ours->next_differs && (!candidate->plan.raises || !candidate->outcome->told)))
		return false;
	/* Where any line is a key, the word may well meet the same bug. A witness then does too. */
	if (ours->next_same_fault)
		return is_borne_out(search, candidate, SEQUEL_WORD, false);
	if (is_tidied_up(candidate) && answers(ours) && !ours->next_waited &&
	    ours->next_ending != ENDING_TIMEOUT)
		return true;
	/* The witnesses of a line editor's fault are still in the old line. */
	return candidate->restarts_line || is_borne_out(search, candidate, SEQUEL_WORD, true);
}

static bool takes_repeat(struct search *search, const struct candidate *candidate)
{
	const struct outcome *ours = search_follow(search, candidate, false, SEQUEL_REPEAT);
	const struct context *context = search->context;

	/* An overflow falls on another instruction each time, if the trial lasts that long. */
	if (context->fault == FAULT_STACK)
		return ours->next_ending == ENDING_FAULTS ? ours->next_status == context->signo :
							    ours->next_ending != ENDING_BLOCKED;
	if (ours->next_same_fault)
		return true;
	/* A raise owes no word, unless its repeat has shown nothing. */
	return repeats_well(search, candidate, ours) &&
	       (!candidate->plan.raises || (is_witness(ours) && answers(ours)) ||
		takes_word(search, candidate));
}

/* The command's name alone shows arguments that have been left behind. */
static bool takes_name(struct search *search, const struct candidate *candidate)
{
	char *command = search->trials.command;
	size_t name = strcspn(command, " \t\n");

	if (!name || command[name] == '\n')
		return true;
	memcpy(command + name, "\n", sizeof("\n"));
	return is_borne_out(search, candidate, SEQUEL_NAME, true);
}

/*
 * The sequels that a candidate must take well. A raise cleans up, so it owes one, and never a
 * second overflow, which takes long. A line that was being edited is no command to repeat, and nor
 * are the keys of a screen.
 */
static unsigned int sequels_owed(struct search *search, const struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome;
	bool overflowed = search->context->fault == FAULT_STACK;

	if (!outcome->next_ending)
		return 0;
	if ((overflowed && candidate->plan.raises) || candidate->plan.clears_input ||
	    paints_error(outcome) ||
	    !command_find(search->context, outcome->line_buffer, search->trials.command))
		return BIT(SEQUEL_WORD);
	if (candidate->plan.raises)
		return BIT(SEQUEL_REPEAT);
	return BIT(SEQUEL_REPEAT) | BIT(SEQUEL_WORD) | (overflowed ? 0 : BIT(SEQUEL_NAME));
}

/*
 * A program that is stuck in an error, or in the middle of a command, makes the same of any line.
 * Its witnesses may be stuck too, so what counts is whether it tells the command from the word.
 */
static bool is_stuck(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *repeat = candidate->outcome->sequels[SEQUEL_REPEAT];
	const struct outcome *word = candidate->outcome->sequels[SEQUEL_WORD];

	if (!is_witness(repeat) || output_paints(&repeat->next_shown))
		return false;
	if (output_holds(&repeat->next_shown, scene->message))
		return true;
	return is_witness(word) && output_same(&word->next_shown, &repeat->next_shown) &&
	       (!word->next_shown.size || word->next_complains);
}

bool search_hears_afresh(struct search *search, const struct candidate *candidate)
{
	unsigned int owed = sequels_owed(search, candidate);

	return (!(owed & BIT(SEQUEL_REPEAT)) || takes_repeat(search, candidate)) &&
	       (!(owed & BIT(SEQUEL_WORD)) || takes_word(search, candidate)) &&
	       !is_stuck(candidate, &search->scene) &&
	       (!(owed & BIT(SEQUEL_NAME)) || takes_name(search, candidate));
}

/* Where errors have a stream of their own, all else is a result, unless nonsense brings it too. */
bool search_prints_no_result(struct search *search, const struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome;

	if (candidate->way != WAY_REPORT || !outcome->next_ending ||
	    !output_holds(&outcome->errors, search->scene.message) ||
	    is_silent(candidate, &search->scene) || output_is_prose(&outcome->shown) ||
	    stops_short(outcome, &search->scene))
		return true;
	return output_overlaps(&search_follow(search, candidate, false, SEQUEL_WORD)->next_shown,
			       &outcome->shown, &no_text);
}

static bool runs_pending(struct search *search, const struct candidate *tried, bool probe)
{
	const struct outcome *hidden = tried ? tried->outcome : search->scene.unharmed;
	const struct outcome *whole = search_follow(search, tried, probe, SEQUEL_PENDING);

	return whole->ending != hidden->ending ||
	       output_weight(&whole->shown) > output_weight(&hidden->shown);
}

/* They are hidden as blank lines, of which a parser may skip one and show nothing. */
static bool answers_each_pending(struct search *search, const struct candidate *candidate)
{
	const struct outcome *idle = search->scene.idle, *ours, *theirs;

	if (!search->trials.hidden.address || search->trials.hidden.scanned || !idle ||
	    idle == candidate->outcome)
		return true;
	ours = search_follow(search, candidate, false, SEQUEL_PENDING);
	theirs = search_follow_probe(search, idle, SEQUEL_PENDING);
	return !theirs || ours->ending != theirs->ending || ours->ending > ENDING_EXITS ||
	       MAX(ours->shown.size, theirs->shown.size) > OUTCOME_MAX_TEXT ||
	       output_lines(&ours->shown) + output_lines(&idle->shown) >=
		       output_lines(&theirs->shown) + output_lines(&candidate->outcome->shown);
}

/* Where those commands cannot be hidden, every trial must end with the answer to the last. */
bool search_keeps_pending(struct search *search, const struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome, *theirs;
	struct witnesses witnesses;

	if (!answers_each_pending(search, candidate))
		return false;
	if (!outcome->reads_input || outcome->terminal ||
	    (candidate->way != WAY_INTERRUPT &&
	     (candidate->way != WAY_RAISER || candidate->has_message)))
		return true;
	witnesses = find_witnesses(search, candidate);
	if (!witnesses.count)
		return true;
	theirs = *witnesses.all ? witnesses.all[0]->outcome : search->scene.unharmed;
	if (outcome->input_buffer && !search->trials.hidden.address &&
	    !output_ends_alike(&outcome->shown, &theirs->shown))
		return false;
	return runs_pending(search, candidate, false) ||
	       !runs_pending(search, *witnesses.all, true);
}
