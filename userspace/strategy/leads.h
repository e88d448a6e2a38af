/* SPDX-License-Identifier: GPL-2.0-only */
/* How the code around the stack signals its own errors: the calls, with our message for its text. */
#ifndef STRATEGY_LEADS_H
#define STRATEGY_LEADS_H

#include "strategy/candidate.h"

enum {
	LEADS_MAX = 256
};

enum lead_kind {
	LEAD_RAISER, /* a function that never returns */
	LEAD_THROW, /* a C++ throw expression */
	LEAD_REPORTER, /* a function that takes a message and returns */
	LEAD_CODED, /* one that takes a small number, as of an error, and can return */
};

/* Where a lead was found. Each is looked at only when those before it have failed. */
enum reach {
	REACH_STACK,
	REACH_CALLEES, /* what the functions on the stack call */
	REACH_MODULE, /* all the code around the innermost of those */
};

struct lead {
	enum lead_kind kind;
	struct step steps[PLAN_MAX_STEPS];
	unsigned int step_count;
	uint64_t subject;
	bool has_message;
	enum reach reach;
	unsigned int frame; /* the innermost whose function has it */
	unsigned int votes; /* its sites, with more weight for those in the inner frames */
};

/* One site of a reporter. */
struct mention {
	const struct lead *lead; /* NULL if its arguments are not known */
	uint64_t after; /* where its caller goes on, or 0 after a tail call */
	uint64_t function; /* of a frame, that it is in or is a cold part of; or 0 */
};

struct leads {
	struct lead all[LEADS_MAX];
	struct mention mentions[LEADS_MAX];
	unsigned int count, mention_count;
};

/* Each adds to the one list that a context has, and scans no function twice. */

/* Those in a frame's function. */
const struct leads *leads_of_frame(struct context *context, unsigned int frame);
/* Those within @reach. */
const struct leads *leads_of(struct context *context, enum reach reach);
/* A candidate that makes the lead's calls. */
struct candidate lead_candidate(const struct lead *lead, enum strategy strategy, enum way way);

#endif
