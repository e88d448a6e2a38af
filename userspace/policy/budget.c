// SPDX-License-Identifier: GPL-2.0-only
#include "policy/budget.h"

#include <stdlib.h>
#include <string.h>

enum {
	SWEEP_ABOVE = 64
};

static void close_account(struct budget *budget, struct account *account)
{
	free(account->cgroup);
	free(account->program);
	free(account->times);
	budget->account_count--;
	memmove(account, account + 1,
		(budget->accounts + budget->account_count - account) * sizeof(*account));
}

void budget_expire(struct budget *budget, uint64_t now_ms)
{
	for (unsigned int i = budget->account_count; i--;) {
		struct account *account = &budget->accounts[i];
		unsigned int old = 0;

		while (old < account->count && account->times[old] + account->period_ms <= now_ms)
			old++;
		account->count -= old;
		if (account->count)
			memmove(account->times, account->times + old,
				account->count * sizeof(*account->times));
		else
			close_account(budget, account);
	}
}

static struct account *find_account(struct budget *budget, const struct subject *subject)
{
	for (unsigned int i = 0; i < budget->account_count; i++)
		if (!strcmp(budget->accounts[i].cgroup, subject->cgroup) &&
		    !strcmp(budget->accounts[i].program, subject->program))
			return &budget->accounts[i];
	return NULL;
}

static struct account *open_account(struct budget *budget, const struct subject *subject)
{
	struct account *account;

	if (budget->account_count == BUDGET_MAX_ENTRIES)
		close_account(budget, budget->accounts);
	account = reallocarray(budget->accounts, budget->account_count + 1, sizeof(*account));
	if (!account)
		return NULL;
	budget->accounts = account;
	account += budget->account_count++;
	*account = (struct account){ strdup(subject->cgroup), strdup(subject->program),
				     subject_owner(subject) };
	if (account->cgroup && account->program)
		return account;
	close_account(budget, account);
	return NULL;
}

static bool charge_account(struct budget *budget, const struct subject *subject,
			   const struct settings *settings, uint64_t now_ms)
{
	struct account *account = find_account(budget, subject) ?: open_account(budget, subject);
	uint64_t *times =
		account ? reallocarray(account->times, account->count + 1, sizeof(*times)) : NULL;

	if (!times)
		return false;
	account->limit = settings->budget;
	account->period_ms = settings->budget_period_ms;
	account->times = times;
	times[account->count++] = now_ms;
	return true;
}

static struct life *find_life(struct budget *budget, const struct subject *subject)
{
	for (unsigned int i = 0; i < budget->life_count; i++)
		if (budget->lives[i].pid == subject->pid &&
		    budget->lives[i].start == subject->start)
			return &budget->lives[i];
	return NULL;
}

/* Asking after a process costs a crashed one its time, so only the oldest few are asked. */
static void sweep_lives(struct budget *budget)
{
	struct life *lives = budget->lives;

	for (int i = 0; i < 2 && budget->life_count > SWEEP_ABOVE; i++) {
		struct life oldest = lives[0];

		memmove(lives, lives + 1, --budget->life_count * sizeof(*lives));
		if (budget->life_count < BUDGET_MAX_ENTRIES - 1 &&
		    subject_lives(oldest.pid, oldest.start))
			lives[budget->life_count++] = oldest;
	}
}

static struct life *open_life(struct budget *budget, const struct subject *subject)
{
	struct life *lives;

	sweep_lives(budget);
	lives = reallocarray(budget->lives, budget->life_count + 1, sizeof(*lives));
	if (!lives)
		return NULL;
	budget->lives = lives;
	lives[budget->life_count] = (struct life){ subject->pid, subject->start };
	return &lives[budget->life_count++];
}

bool budget_claim(struct budget *budget, const struct subject *subject,
		  const struct settings *settings, uint64_t now_ms, char reason[BUDGET_MAX_REASON])
{
	struct life *life = find_life(budget, subject) ?: open_life(budget, subject);
	struct account *account;

	budget_expire(budget, now_ms);
	account = find_account(budget, subject);
	if (life && life->recoveries >= settings->process_budget) {
		snprintf(reason, BUDGET_MAX_REASON,
			 "the process has used its budget of %u recoveries in its life",
			 settings->process_budget);
		return false;
	}
	if ((account ? account->count : 0) >= settings->budget) {
		snprintf(reason, BUDGET_MAX_REASON,
			 "the program has used its budget of %u recoveries in %gs",
			 settings->budget, settings->budget_period_ms / 1000.0);
		return false;
	}
	if (!life || (settings->budget != BUDGET_UNLIMITED &&
		      !charge_account(budget, subject, settings, now_ms))) {
		snprintf(reason, BUDGET_MAX_REASON, "there is no memory left to keep its budget");
		return false;
	}
	life->recoveries++;
	return true;
}

void budget_refund(struct budget *budget, const struct subject *subject)
{
	struct account *account = find_account(budget, subject);
	struct life *life = find_life(budget, subject);

	if (account && account->count)
		account->count--;
	if (life && life->recoveries)
		life->recoveries--;
}

void budget_free(struct budget *budget)
{
	while (budget->account_count)
		close_account(budget, &budget->accounts[budget->account_count - 1]);
	free(budget->accounts);
	free(budget->lives);
	*budget = (struct budget){ 0 };
}
