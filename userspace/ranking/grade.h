/* SPDX-License-Identifier: GPL-2.0-only */
/* From the evidence to a grade. docs/recovery.md gives the rules and their reasons. */
#ifndef RANKING_GRADE_H
#define RANKING_GRADE_H

#include "ranking/scene.h"
#include "strategy/candidate.h"

/* What more would have to be known, or done, for a better grade. */
enum want {
	WANT_NOTHING,
	WANT_SURVEY,
	WANT_RIVAL,
	WANT_CLEAR_INPUT,
	WANT_HANG_UP, /* on the audience's client, or on a batch job's output */
};

struct judgement {
	enum grade grade;
	const char *reason;
	enum want want;
};

struct judgement grade_candidate(const struct candidate *candidate, const struct scene *scene);
/* Negative if @a is the better. Both have been graded. */
int grade_compare(const struct candidate *a, const struct candidate *b);
/* The frames that a candidate that has been tried does away with. */
unsigned int candidate_discards(const struct candidate *candidate);

#endif
