// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/grade.h"

#include "ranking/output.h"

static const struct text no_text;

static struct judgement rejected(const char *reason)
{
	return (struct judgement){ GRADE_REJECTED, reason };
}

static struct judgement guessed(const char *reason)
{
	return (struct judgement){ GRADE_GUESSED, reason };
}

static struct judgement dropped(const char *reason)
{
	return (struct judgement){ GRADE_DROPPED, reason };
}

static struct judgement reported(const char *reason)
{
	return (struct judgement){ GRADE_REPORTED, reason };
}

static struct judgement wanting(enum want want)
{
	return (struct judgement){ GRADE_GUESSED, "it was passed over before all was known of it",
				   want };
}

static bool left_frames(const struct candidate *candidate, const struct scene *scene)
{
	return candidate->outcome->rest >
	       (candidate->plan.raises ? scene->floor : candidate->plan.frame);
}

/* Our message has come out, or a profile vouches that the error is in the runtime's hands. */
static bool is_heard(const struct candidate *candidate, const struct scene *scene)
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

/* What disqualifies a candidate, whatever it reports. */
static const char *flaw_of(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	const char *ending = bad_ending(candidate, scene);

	if (outcome->repeated)
		return "it crashes again";
	if (candidate->plan.raises && outcome->returned)
		return "the function that was to raise returned";
	if (ending)
		return ending;
	if (scene->aborted && !outcome->terminal)
		return "an abort stands unless the program goes back to reading a terminal";
	if (outcome->ending == ENDING_EXITS)
		return NULL;
	if (outcome->ends_well)
		return "at the end of its input it exits with status 0, and work is missing";
	if (scene->mid_line)
		return "the rest of the line that was being read would run as a command";
	if (outcome->held & scene->locks & ~scene_kept_locks(scene) & ~candidate->plan.releases)
		return "it leaves a lock held";
	if (scene->abandons_libc)
		return "the C library may be left holding a lock";
	if (scene->recursion && outcome->rest <= scene->recursion)
		return "it stays inside the recursion";
	return NULL;
}

static bool takes_blank_line(const struct outcome *outcome)
{
	return !outcome->next_ending ||
	       (outcome->next_ending == ENDING_WAITS &&
		output_is_silent(&outcome->next_shown, &outcome->next_shown, NULL));
}

/* Where a blank line brings only a prompt when the operation goes on, it must bring just that now. */
static bool is_ready(const struct outcome *outcome, const struct scene *scene)
{
	bool compared = false;

	for (unsigned int i = 0; i < scene->trial_count && outcome->next_ending; i++) {
		const struct outcome *probe = scene->trials[i];

		if (!scene->probes[i] || !probe->next_ending)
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

/* A trial that discards less has run more of the clean-up, and shows what this one leaves undone. */
static const char *skipped_cleanup(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	uint64_t dangling = outcome->held & scene_lifted_anchors(scene);

	if (!is_ready(outcome, scene))
		return "it leaves the program unready for its next command";
	if (scene->depths && (outcome->held & scene->depths) == scene->depths)
		return "the program would still count itself inside the recursion";
	for (unsigned int i = 0; i < HOLDINGS_MAX; i++)
		if (dangling >> i & 1 && scene->anchor_frames[i] < candidate_discards(candidate))
			return "it leaves a pointer into a frame that is gone";
	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *probe = scene->trials[i];

		if (!scene->probes[i] || probe->ending != ENDING_WAITS ||
		    probe->rest != outcome->rest)
			continue;

		if (probe->file_locks < outcome->file_locks)
			return "it leaves a file locked";
		if (probe->streams != outcome->streams)
			return "it leaves a standard stream redirected";
		if (outcome->blocked & ~probe->blocked && !outcome->handed_over)
			return "it leaves signals blocked";
	}
	return NULL;
}

static const char *half_done(const struct candidate *candidate, const struct scene *scene)
{
	struct audience audience = scene_audience(scene);

	if (candidate->rollback) {
		audience.others = false;
		audience.known = audience.finished = true;
		audience.stores &= scene->persists && candidate->rollback != ROLLBACK_YES;
	}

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

static bool may_store(const struct candidate *candidate, const struct scene *scene)
{
	return scene->persists && candidate->rollback != ROLLBACK_YES;
}

static bool answers_client(const struct outcome *outcome)
{
	for (unsigned int i = 0; i < outcome->peer_count; i++)
		if (outcome->peers[i].accepted)
			return true;
	return false;
}

/* Unless the client is sent our message, or the runtime's own error, it is hung up on. */
static struct judgement for_client(const struct candidate *candidate, const struct scene *scene,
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
	if (informed || candidate->plan.hangs_up)
		return judgement;
	if (scene_audience(scene).passed)
		return guessed("its client can be neither told nor hung up on");
	if (scene_audience(scene).client != NO_CLIENT)
		return wanting(WANT_HANG_UP);
	if (candidate->rollback && scene->idle)
		return judgement;
	return guessed("its client could not be found, and would be left waiting");
}

/* The operation's own frames may print the prompt, and then a blank line brings it out. */
static const struct text *idle_text(const struct scene *scene)
{
	if (scene->idle && output_has_prompt(&scene->idle->shown))
		return &scene->idle->shown;
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->next_ending == ENDING_WAITS &&
		    output_has_prompt(&scene->trials[i]->next_shown))
			return &scene->trials[i]->next_shown;
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->reads_input &&
		    output_prompt_follows(&scene->trials[i]->shown))
			return &scene->trials[i]->shown;
	return &no_text;
}

static bool is_silent(const struct candidate *candidate, const struct scene *scene)
{
	return output_is_silent(&candidate->outcome->shown, idle_text(scene), scene->message);
}

static bool complains(const struct outcome *outcome, const struct outcome *other)
{
	return output_weight(&outcome->errors) > (other ? output_weight(&other->errors) : 0);
}

static bool echoes_success(const struct candidate *candidate, const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] && output_overlaps(&candidate->outcome->shown,
							&scene->trials[i]->shown, idle_text(scene)))
			return true;
	return false;
}

/* A raise that did not carry our message out may have been a jump of some other kind. */
static struct judgement grade_unheard(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	bool is_error = candidate->has_message || candidate->way == WAY_THROW;
	const char *flaw;

	/* A debugger's prompt has opened on top of the stack, so no frame can have gone on. */
	if (candidate->has_message && outcome->reads_input && !left_frames(candidate, scene) &&
	    !outcome->handed_over && outcome->shown.size + outcome->errors.size)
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
					  is_error && !echoes_success(candidate, scene))
		return reported("a handler reported an error of its own");
	if (!is_silent(candidate, scene))
		return guessed("the program goes on to print something");
	flaw = half_done(candidate, scene);
	if (flaw || !outcome->converses)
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
	if (scene->loop || scene->serves)
		return guessed("it exits, which saves nothing and loses the core");
	return candidate->outcome->makes_files || candidate->outcome->renames ?
		       guessed("it saves files on its way out") :
		       heard;
}

static struct judgement grade_raise(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;
	struct judgement heard =
		reported(outcome->told ? "the program reported our message as an error" :
					 "the runtime took the error");
	const char *flaw;

	if (!is_heard(candidate, scene))
		return grade_unheard(candidate, scene);
	if (outcome->ending == ENDING_EXITS)
		return grade_raised_exit(candidate, scene, heard);
	if (scene_is_request(scene, outcome))
		return for_client(candidate, scene, heard);
	if (takes_blank_line(outcome) && !outcome->typed_ahead && !may_store(candidate, scene))
		return heard;
	if (!scene->surveyed)
		return wanting(WANT_SURVEY);
	if (!is_ready(outcome, scene))
		return rejected("it leaves the program unready for its next command");
	flaw = scene->persists && scene_audience(scene).stores ? half_done(candidate, scene) : NULL;
	return flaw ? rejected(flaw) : heard;
}

static bool same_end(const struct outcome *a, const struct outcome *b, int client)
{
	const struct peer *ours = outcome_peer(a, client), *theirs = outcome_peer(b, client);

	return a->ending == b->ending && a->status == b->status && a->logged == b->logged &&
	       a->errors.size == b->errors.size && a->shown.size == b->shown.size &&
	       (ours && theirs ? ours->digest == theirs->digest : ours == theirs);
}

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

	if (scene->loop || scene->serves)
		return guessed("it exits, which saves nothing and loses the core");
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
	bool at_root = candidate->plan.frame == scene->loop && fate->only_tested;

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
	/* Requests that came behind it are answered too, so less than a success's reply is none. */
	if (reply && reply->size > (queued ? queued->size : 0) &&
	    reply->size >= scene_longest_reply(scene, client))
		return guessed("the program goes on to answer the request");
	return for_client(candidate, scene, dropped("the request is given up without an answer"));
}

/* Whether a trial goes on to print something, or to start a process. */
static bool does_more(const struct outcome *outcome, const struct scene *scene)
{
	return outcome->ending == ENDING_UNMODELLED ||
	       (outcome->ending == ENDING_WAITS &&
		!output_is_silent(&outcome->shown, idle_text(scene), NULL));
}

/* A function that takes a text and returns may as well have made a string of it. */
static bool passes_for_result(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome;

	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->probes[i] &&
		    output_embeds(&outcome->shown, &scene->trials[i]->shown, scene->message))
			return true;
	return candidate->plan.forwards && !complains(outcome, scene->idle) &&
	       !output_labels(&outcome->shown, scene->message);
}

static struct judgement grade_report(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *plain = candidate->rival;
	const struct fate *fate = &candidate->fate;
	bool fails = fate->gives_up || is_failure(candidate) || (fate->announced && fate->tested);

	if (!outcome->told)
		return rejected("our message did not come out");
	if (passes_for_result(candidate, scene))
		return rejected("our message came out as if it were the result");
	/* Where the value says nothing, the report must stop what the return alone goes on to do. */
	if (is_silent(candidate, scene) && (fails || does_more(plain, scene)))
		return reported("the program reported our message as an error");
	if (((outcome->relayed &&
	      (fails || (fate->own && fate->tested && candidate->plan.value))) ||
	     is_error_code(candidate)) &&
	    !echoes_success(candidate, scene))
		return reported("the program's error path passed our message on");
	return guessed("the program goes on with the command");
}

/* Errors are often printed where results are. Only an error code that no frame outlives will do. */
static struct judgement grade_noisy(const struct candidate *candidate, const struct scene *scene)
{
	const struct fate *fate = &candidate->fate;

	/* -1 is as often "not found". */
	if (!is_error_code(candidate) || (candidate->plan.value == -1 && !fate->announced) ||
	    !fate->gives_up || fate->clean_to < scene->loop)
		return guessed("the program goes on to print something");
	if (!candidate->rival)
		return wanting(WANT_RIVAL);
	if (candidate->rival->ending != ENDING_WAITS || echoes_success(candidate, scene))
		return guessed("what it prints is like what a success prints");
	return reported("the callee's own error code makes the program report an error");
}

static struct judgement grade_command(const struct candidate *candidate, const struct scene *scene)
{
	const struct outcome *outcome = candidate->outcome, *rival = candidate->rival;
	const struct fate *fate = &candidate->fate;
	bool at_root = candidate->plan.frame == scene->loop && fate->only_tested;

	if (candidate->way == WAY_REPORT)
		return grade_report(candidate, scene);
	if (!is_silent(candidate, scene))
		return grade_noisy(candidate, scene);
	if (fate->own && fate->tested && complains(outcome, scene->idle)) {
		if (!rival)
			return wanting(WANT_RIVAL);
		if (rival->ending == ENDING_WAITS ? complains(outcome, rival) : fate->gives_up)
			return reported(
				"the callee's own failure value makes the program complain");
	}
	if (!fate->unused && !fate->gives_up && !at_root && !is_error_code(candidate))
		return guessed("the value would be made up");
	if (!outcome->converses)
		return guessed("the work would be missing without a word");
	if (fate->clean_to >= scene->loop)
		return dropped("the command is given up, and the program claims nothing");
	/* 0 and 1 may be a predicate's answer. Any other code of its own says how the callee failed. */
	if (!is_failure(candidate) ||
	    ((uint64_t)candidate->plan.value <= 1 && !is_error_code(candidate)))
		return guessed("an outer frame goes on with the command");
	if (!rival)
		return wanting(WANT_RIVAL);
	return does_more(rival, scene) ?
		       reported("the callee's own error code stops the command short") :
		       guessed("another value behaves no differently");
}

static struct judgement grade_return(const struct candidate *candidate, const struct scene *scene)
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

struct judgement grade_candidate(const struct candidate *candidate, const struct scene *scene)
{
	const char *flaw = flaw_of(candidate, scene);

	if (flaw)
		return rejected(flaw);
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
