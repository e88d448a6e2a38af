/* SPDX-License-Identifier: GPL-2.0-only */
/* A runtime profile, as read from its file. docs/profiles.md describes the format. */
#ifndef STRATEGY_PROFILE_H
#define STRATEGY_PROFILE_H

#include "strategy/candidate.h"

enum {
	PROFILE_MAX_SIZE = 16 << 10,
	PROFILE_MAX_NAME = 80,
	PROFILE_MAX_WAYS = 4,
	PROFILE_MAX_SYMBOLS = 8,
	PROFILE_MAX_ERROR = 512,
};

enum term_kind {
	TERM_NUMBER,
	TERM_TEXT,
	TERM_ADDRESS, /* &symbol */
	TERM_WORD, /* *symbol */
	TERM_STATE, /* $state */
	TERM_RESULT, /* $1 and so on */
};

struct term {
	enum term_kind kind;
	int64_t number;
	char symbol[PROFILE_MAX_NAME];
};

struct profile_call {
	char function[PROFILE_MAX_NAME];
	struct term args[ARCH_ARGUMENTS];
};

enum profile_then {
	THEN_RAISES,
	THEN_FAILS, /* the nearest function that can fail returns its failure */
	THEN_RETURNS, /* what the runtime called returns, and the runtime sees the error */
	THEN_RESTARTS, /* it raises, and a line editor begins a new line */
	THEN_COUNT,
};

struct profile_way {
	struct profile_call calls[PLAN_MAX_STEPS];
	unsigned int call_count;
	char before[PLAN_MAX_TEXT / 4], after[PLAN_MAX_TEXT / 4]; /* the text around $message */
	enum profile_then then;
	unsigned int faults; /* BIT(enum fault) */
	bool needs_state;
};

struct profile_symbols {
	char names[PROFILE_MAX_SYMBOLS][PROFILE_MAX_NAME];
	unsigned int count;
};

struct profile {
	struct profile *next;
	char name[PROFILE_MAX_NAME];
	char symbol[PROFILE_MAX_NAME]; /* that the runtime exports */
	struct profile_symbols within; /* one must be on the stack, if any */
	struct profile_symbols critical; /* ints, of which one is not 0 while nothing may fail */
	unsigned int aborts_on_purpose;
	enum rollback rollback;
	struct profile_way ways[PROFILE_MAX_WAYS];
	unsigned int way_count;
};

/* On failure returns -EINVAL, with "LINE: cause" in @error, which may quote the text unescaped. */
int profile_parse(struct profile *profile, const char *text, size_t size, char *error);

/* Reads our profiles and the operator's, which replace those of the same name. */
void profiles_load(void);
const struct profile *profiles_first(void);

#endif
