/* SPDX-License-Identifier: GPL-2.0-only */
/* The trials of one incident: which are run, in which order, and which wins. */
#ifndef ENGINE_SEARCH_H
#define ENGINE_SEARCH_H

#include "engine/engine.h"
#include "engine/winners.h"
#include "ranking/grade.h"
#include "trial/trial.h"

struct search {
	struct context *context;
	const struct engine_settings *settings;
	struct trials trials;
	struct scene scene;
	const struct winner *only; /* if not NULL, no other candidate is tried */
	struct hoard hoard; /* once it is needed */
	struct candidates tried;
	const struct outcome
		*slow_climb; /* a trial whose time was up on its way out of a recursion */

	struct candidate *best; /* the choice so far, or NULL */
};

struct round {
	unsigned int frame; /* the innermost that stays from one wait to the next */
	const struct regs *waiter; /* its registers at the next, or NULL */
};

void search_init(struct search *search, struct context *context,
		 const struct engine_settings *settings, const struct engine_hooks *hooks);

/* Each sets @best, by one ranking. */
void search_by_evidence(struct search *search);
void search_by_paper(struct search *search);
void search_conservatively(struct search *search);

/* For the rankings' use. */

bool search_allows(const struct search *search, const struct candidate *candidate);
/* Runs a candidate's trial, and keeps no note of it. */
void search_run(struct search *search, struct candidate *candidate, bool probe);
/* Runs a candidate's trial, and again if it turns out to have locks to release. */
void search_try(struct search *search, struct candidate *candidate, bool probe);
/* The same, and again by a shortcut if it is slow to get out of a recursion. */
void search_try_climb(struct search *search, struct candidate *candidate);
/* The later turn of a recursion that its trials begin from, or 0 if they take no such shortcut. */
unsigned int search_short_frame(struct search *search, const struct candidate *candidate);
/* Whether it is seen to get on with what that shortcut leaves out. */
bool search_climbs(struct search *search, const struct candidate *candidate);
/* The raiser that @candidate's ends in, if the program counts the turns of a recursion; or 0. */
uint64_t search_wrapped_raiser(struct search *search, const struct candidate *candidate);
/* The trial of a plain return, which is run only once. NULL if there is no time or room. */
struct candidate *search_return(struct search *search, unsigned int frame, int32_t value,
				bool probe);
struct candidate *search_find_return(struct search *search, unsigned int frame, int32_t value);
/* Grades a candidate that has been tried, running whatever other trials that takes. */
void search_judge(struct search *search, struct candidate *candidate, bool may_survey);
/* A trial again, with @sequel to follow, which is run only once. @tried is NULL for going on. */
const struct outcome *search_follow(struct search *search, const struct candidate *tried,
				    bool probe, enum sequel sequel);
/* The same for the probe whose outcome that is. NULL if it has been forgotten. */
const struct outcome *search_follow_probe(struct search *search, const struct outcome *probe,
					  enum sequel sequel);
/* Whether the program would read its next command as it should, after @candidate. */
bool search_hears_afresh(struct search *search, const struct candidate *candidate);
/* Whether what it prints beside a report on standard error is only more of that. */
bool search_prints_no_result(struct search *search, const struct candidate *candidate);
/* Whether it would still run those that it has read ahead, which an interrupt may throw away. */
bool search_keeps_pending(struct search *search, const struct candidate *candidate);
/* Has our message follow what a dropped command may have printed. Returns why it cannot, or NULL. */
const char *search_end_answer(struct search *search, struct candidate *candidate);
/* Has the choice print our message on standard error, if it would say nothing otherwise. */
void search_announce(struct search *search);
/* Finds out what the operation was about to do, and where the program waits. */
void search_survey(struct search *search);
/* Takes @idle, which waits, for the trial that leaves the operation out whole. */
void search_set_idle(struct search *search, const struct candidate *idle);
/* The loop that waits for more work. Its frame is 0 and it has no waiter if none is found. */
struct round search_find_round(struct search *search);
/* Takes @frame for that loop's, and tries to leave the operation out of it. */
void search_set_loop(struct search *search, unsigned int frame);
/* Lets the operation go on from the frames within @limit too. */
void search_probe_within(struct search *search, unsigned int limit);
/* Runs again the probes that crashed, with objects for their null pointers, until one ends. */
void search_press_on(struct search *search);
/* The trial in which no frame is discarded, which is run only once. NULL where there is none. */
const struct outcome *search_go_on(struct search *search);

#endif
