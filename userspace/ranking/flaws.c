// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/flaws.h"

#include "ranking/grade.h"
#include "ranking/speech.h"
#include "trial/output.h"

bool left_frames(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	if (!candidate->plan.raises)
		return outcome->rest > candidate->plan.frame;
	/* The handler may be in the frame that faulted, or have made those frames again. */
	return outcome->rest > scene->floor || outcome->left_patch;
}

bool is_heard(const struct candidate *candidate, const struct scene *scene)
{
	return candidate->way == WAY_PROFILE ?
		       !candidate->plan.raises || left_frames(candidate, scene) ||
			       candidate->outcome->told :
		       candidate->plan.raises && candidate->outcome->told;
}

static const char *bad_ending(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	bool moved_on = is_heard(candidate, scene) && left_frames(candidate, scene);

	switch (outcome->ending) {
	case ENDING_WAITS:
		return NULL;
	case ENDING_EXITS:
		if (!scene->main_process)
			return "it exits, and a parent that reads the status must see the signal";
		return outcome->status || candidate->rollback ? NULL : "it exits with status 0";
	/* The next request may be as bad as this one, and is recovered in its turn. */
	case ENDING_FAULTS:
		return moved_on && outcome->told && outcome->same_fault ? NULL : "it crashes again";
	case ENDING_BLOCKED:
		return "it blocks on a lock";
	case ENDING_TIMEOUT:
		return moved_on ? NULL : "it ran out of time before it waited for input";
	case ENDING_UNMODELLED:
		return moved_on ? NULL : "it made a call that a trial cannot make";
	default:
		return "it could not be tried";
	}
}

/* No trial has seen what follows, and after a raise nothing is meant to. */
static bool has_yet_to_return(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	if (candidate->can_return)
		return !left_frames(candidate, scene);
	return candidate->way == WAY_REPORT && !candidate->plan.forwards && !outcome->returned &&
	       outcome->rest < candidate->plan.frame;
}

/*
 * The program has reported the error, and its handlers are passing it on turn after turn. Or it
 * has come to its prompt, which an interpreter runs in frames just like those of the recursion.
 */
static bool climbs_out(const struct candidate *candidate)
{
	const struct outcome *outcome = candidate->outcome;

	if (!candidate->plan.raises || !outcome->told)
		return false;
	return outcome->ending == ENDING_TIMEOUT ? outcome->rest >= STACK_MAX_FRAMES / 2 - 1 :
						   outcome->rest > STACK_MAX_FRAMES / 2;
}

static bool spins_needlessly(const struct outcome *outcome, const struct scene *scene)
{
	return outcome->spins && scene->waiting && !scene->waiting->spins;
}

const char *flaw_of(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const char *ending = bad_ending(candidate, scene);

	if (outcome->repeated)
		return "it crashes again";
	if (candidate->plan.raises && outcome->returned)
		return "the function that was to raise returned";
	if (ending)
		return ending;
	if (outcome->ending == ENDING_WAITS && has_yet_to_return(candidate, scene))
		return "the function that was given our message asks a question with it";
	if (scene->aborted && !outcome->terminal)
		return "an abort stands unless the program goes back to reading a terminal";
	/* std::async() runs all of a thread's work within call_once(). */
	if (scene->lender && (outcome->ending != ENDING_WAITS || outcome->rest >= scene->lender))
		return "it leaves a callback, during which the C library holds a lock";
	if (outcome->ending == ENDING_EXITS)
		return NULL;
	if (outcome->next_ending == ENDING_BLOCKED)
		return "its next command would block on a lock";
	if (spins_needlessly(outcome, scene))
		return "it never comes to rest, as the operation itself would have";
	if (outcome->ends_well && !may_be_dropped(outcome, scene))
		return "at the end of its input it exits with status 0, and work is missing";

	if (outcome->held & scene->locks & ~scene_kept_locks(scene) & ~candidate->plan.releases ||
	    outcome->held & scene_cleared_tallies(scene))
		return "it leaves a lock held";
	if (scene->abandons_libc)
		return "the C library may be left holding a lock";
	if (scene->recursion && outcome->rest < scene->recursion && !climbs_out(candidate))
		return "it stays inside the recursion";
	return NULL;
}

bool ends_alike(const struct outcome *before, const struct outcome *after,
		const struct scene *scene)
{
	return after->ending == before->ending && !after->status == !before->status &&
	       !(after->held & scene->locks & ~before->held) && !spins_needlessly(after, scene);
}

bool same_end(const struct outcome *a, const struct outcome *b, int client)
{
	const struct peer *ours = outcome_peer(a, client), *theirs = outcome_peer(b, client);

	return a->ending == b->ending && a->status == b->status && a->logged == b->logged &&
	       a->errors.size == b->errors.size && a->shown.size == b->shown.size &&
	       (ours && theirs ? ours->digest == theirs->digest : ours == theirs);
}

bool takes_blank_line(const struct outcome *outcome)
{
	return !outcome->next_ending ||
	       (outcome->next_ending == ENDING_WAITS &&
		output_is_silent(&outcome->next_shown, &outcome->next_shown, NULL));
}

/*
 * An answer ahead of the first prompt says that a command had been begun. So does another prompt,
 * unless any blank line begins one.
 */
static bool has_begun_command(const struct outcome *outcome, const struct scene *scene)
{
	if (!output_weight(&outcome->shown) && !output_weight(&outcome->errors) &&
	    output_prompt_follows(&outcome->next_shown) && !takes_blank_line(outcome) &&
	    !output_paints(&outcome->next_shown))
		return true;
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] && !output_keeps_prompt(scene->trials[i]))
			return false;
	return !output_keeps_prompt(outcome);
}

bool is_ready(const struct outcome *outcome, const struct scene *scene)
{
	bool compared = false;

	/* A screen that shows an error may wait for a key, and is then painted anew. */
	if (paints_error(outcome) && outcome->next_ending == ENDING_WAITS)
		return true;
	if (outcome->next_belated || has_begun_command(outcome, scene))
		return false;
	for (unsigned int i = 0; i < scene->trial_count && outcome->next_ending; i++) {
		const struct outcome *probe = scene->trials[i];

		if (!scene->probes[i] || !probe->next_ending || probe == outcome)
			continue;
		if (output_prompt_follows(&probe->shown) && !output_weight(&outcome->shown))
			return false;
		if (!takes_blank_line(probe) ||
		    (takes_blank_line(outcome) && output_has_prompt(&outcome->next_shown) ==
							  output_has_prompt(&probe->next_shown)))
			return true;
		compared = true;
	}
	return !compared && (outcome->told || takes_blank_line(outcome));
}

/* A probe that ends where @outcome does, but has run the operation's own clean-up. */
static bool is_tidier(const struct scene *scene, unsigned int index, const struct outcome *outcome)
{
	const struct outcome *probe = scene->trials[index];

	return scene->probes[index] && probe->ending == ENDING_WAITS &&
	       probe->rest == outcome->rest;
}

const char *locked_file(const struct outcome *outcome, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (is_tidier(scene, i, outcome) &&
		    scene->trials[i]->file_locks < outcome->file_locks)
			return "it leaves a file locked";
	return NULL;
}

uint64_t dangling_anchors(const struct candidate *candidate, const struct scene *scene)
{
	uint64_t dangling = candidate->outcome->held & scene->anchors;

	for (unsigned int i = 0; i < HOLDINGS_MAX; i++)
		if (dangling >> i & 1 &&
		    (scene->anchor_frames[i] >= candidate_discards(candidate) ||
		     !scene_lifter(scene, i)))
			dangling &= ~(1UL << i);
	return dangling;
}

uint64_t signals_left_blocked(const struct outcome *outcome, const struct scene *scene)
{
	uint64_t blocked = 0;

	for (unsigned int i = 0; i < scene->trial_count && !outcome->handed_over; i++)
		if (is_tidier(scene, i, outcome))
			blocked |= outcome->blocked & ~scene->trials[i]->blocked;
	return blocked;
}

const char *skipped_cleanup(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	if (!is_ready(outcome, scene))
		return "it leaves the program unready for its next command";
	if (output_garbles_prompt(outcome))
		return "its prompt shows memory that was never filled in";
	if (scene->hoards && plan_skips_turns(&candidate->plan, scene->recursion) &&
	    !candidate->plan.closes)
		return "it leaves a descriptor open for each turn of the recursion";
	if (scene->depths && (outcome->held & scene->depths) == scene->depths)
		return "the program would still count itself inside the recursion";
	/* Its prompt may reset the count, and leave the scope that each turn has opened. */
	if (scene->depths && plan_skips_turns(&candidate->plan, scene->recursion))
		return "the program keeps state for each turn of the recursion, which nothing would undo";
	if (dangling_anchors(candidate, scene))
		return LEAVES_POINTER;
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (is_tidier(scene, i, outcome) && scene->trials[i]->streams != outcome->streams)
			return "it leaves a standard stream redirected";
	if (signals_left_blocked(outcome, scene))
		return "it leaves signals blocked";
	return locked_file(outcome, scene);
}

/* A shell's probe ends where it starts the next program, long after the discarded frames are done. */
static bool probe_outlasts(const struct candidate *candidate, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] == PROBE_WHOLE && scene->trials[i]->forks &&
		    scene->trials[i]->rest > candidate_discards(candidate))
			return true;
	return false;
}

/*
 * A zero may send a server's probe down an error path, which logs the failure, undoes the operation
 * and writes nothing. That is no evidence for a way out that skips this path, and so logs nothing.
 */
static bool skips_error_path(const struct outcome *outcome, const struct scene *scene, int client)
{
	if (!scene->serves || !scene->failure || logs_more(outcome, scene->idle) ||
	    !logs_more(scene->failure, scene->idle))
		return false;
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene_finishes(scene, i) && !same_end(scene->trials[i], scene->failure, client))
			return false;
	return true;
}

const char *half_done(const struct candidate *candidate, const struct scene *scene)
{
	struct audience audience = scene_audience(scene);

	audience.known &= !skips_error_path(candidate->outcome, scene, audience.client);
	if (candidate->rollback) {
		audience.others = false;
		audience.known = audience.finished = true;
		audience.stores &= scene->persists && candidate->rollback != ROLLBACK_YES;
	}

	/* Every frame that is left takes an error path that its author wrote for this very call. */
	if (candidate->nearest && candidate->fate.own && candidate->fate.gives_up)
		audience.finished = true;
	audience.known |= !scene->serves && probe_outlasts(candidate, scene);
	if (audience.others || (audience.passed && !scene->serves))
		return "the operation was about to tell a third party, which would fall out of step";
	if (audience.stores)
		return "the operation was about to write a file, which would disagree with memory";
	if (!audience.finished && scene->serves)
		return "no trial took the operation to its end, to show who else would hear of it";
	if (!audience.known && scene->persists)
		return "the program keeps data in files, and no trial showed that this operation does not";
	return NULL;
}

bool may_store(const struct candidate *candidate, const struct scene *scene)
{
	return scene->persists && candidate->rollback != ROLLBACK_YES;
}
