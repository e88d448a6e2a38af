/* SPDX-License-Identifier: GPL-2.0-only */
/* How often programs and processes have been recovered, against what their settings allow. */
#ifndef POLICY_BUDGET_H
#define POLICY_BUDGET_H

#include "policy/settings.h"
#include "policy/subject.h"

enum {
	BUDGET_MAX_ENTRIES = 4096,
	BUDGET_MAX_REASON = 128
};

/* One program in one cgroup, whichever processes run it. */
struct account {
	char *cgroup, *program;
	uid_t owner;
	unsigned int limit, period_ms;
	unsigned int count;
	uint64_t *times; /* of the recoveries within the period, oldest first */
};

struct life {
	pid_t pid;
	uint64_t start;
	unsigned int recoveries;
};

/* All zeroes is an empty one. Past BUDGET_MAX_ENTRIES, the oldest entry is forgotten. */
struct budget {
	struct account *accounts;
	struct life *lives;
	unsigned int account_count, life_count;
};

/*
 * Takes one recovery for @subject, before its trials, so that crashes at once cannot overdraw.
 * If there is none left, writes why to @reason and returns false.
 */
bool budget_claim(struct budget *budget, const struct subject *subject,
		  const struct settings *settings, uint64_t now_ms, char reason[BUDGET_MAX_REASON]);

/* Gives back a claim that led to no recovery. */
void budget_refund(struct budget *budget, const struct subject *subject);

/* Forgets the recoveries that no longer count, and the accounts that are left with none. */
void budget_expire(struct budget *budget, uint64_t now_ms);

void budget_free(struct budget *budget);

#endif
