// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/ledger.h"

#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/places.h"
#include "daemon/daemon.h"
#include "record/field.h"

#define LEDGER "budgets"

/* Without memory at its start, the daemon could do nothing else either. */
static void *sure(void *allocated)
{
	if (!allocated)
		error(EXIT_FAILURE, errno, "cannot load the budgets");
	return allocated;
}

static void load_account(struct budget *budget, const json_object *item)
{
	json_object *times = field_get(item, "times");
	struct account account = {
		.cgroup = sure(strdup(field_text(item, "cgroup"))),
		.program = sure(strdup(field_text(item, "program"))),
		.owner = field_number(item, "owner"),
		.limit = field_number(item, "limit"),
		.period_ms = field_number(item, "period_ms"),
		.times = sure(calloc(array_length(times) + 1, sizeof(*account.times))),
	};

	for_each_item(time, times)
		account.times[account.count++] = json_object_get_uint64(time);
	budget->accounts[budget->account_count++] = account;
}

void ledger_load(void)
{
	json_object *ledger = json_object_from_file(PLACE(PLACE_RUNTIME "/" LEDGER));
	json_object *accounts = field_get(ledger, "accounts"), *lives = field_get(ledger, "lives");
	struct budget *budget = &reprieved.budget;

	budget->accounts = sure(calloc(array_length(accounts) + 1, sizeof(*budget->accounts)));
	budget->lives = sure(calloc(array_length(lives) + 1, sizeof(*budget->lives)));
	for_each_item(item, accounts)
		load_account(budget, item);
	for_each_item(item, lives)
		budget->lives[budget->life_count++] =
			(struct life){ field_number(item, "pid"), field_number(item, "start"),
				       field_number(item, "recoveries") };
	json_object_put(ledger);
}

static void describe_account(json_object *item, const struct account *account)
{
	json_object *times = field_set(item, "times", json_object_new_array());

	field_set_text(item, "cgroup", account->cgroup);
	field_set_text(item, "program", account->program);
	field_set_number(item, "owner", account->owner);
	field_set_number(item, "limit", account->limit);
	field_set_number(item, "period_ms", account->period_ms);
	for (unsigned int i = 0; i < account->count; i++)
		json_object_array_add(times, json_object_new_uint64(account->times[i]));
}

static json_object *describe(const struct budget *budget)
{
	json_object *ledger = json_object_new_object();
	json_object *accounts = field_set(ledger, "accounts", json_object_new_array());
	json_object *lives = field_set(ledger, "lives", json_object_new_array());

	for (unsigned int i = 0; i < budget->account_count; i++)
		describe_account(array_add_object(accounts), &budget->accounts[i]);
	for (unsigned int i = 0; i < budget->life_count; i++) {
		json_object *item = array_add_object(lives);

		field_set_number(item, "pid", budget->lives[i].pid);
		field_set_number(item, "start", budget->lives[i].start);
		field_set_number(item, "recoveries", budget->lives[i].recoveries);
	}
	return ledger;
}

/* It names every user's programs, so it is root's alone. */
static int store(json_object *ledger)
{
	int folder = file_make_folder(PLACE(PLACE_RUNTIME), 0755), draft, err;

	if (folder < 0)
		return folder;
	err = draft = file_begin(folder, 0600);
	if (draft >= 0)
		err = file_commit(folder, draft, LEDGER,
				  json_object_to_fd(draft, ledger, 0) ? -errno : 0);
	close(folder);
	return err;
}

void ledger_save(void)
{
	/* So that an older state never replaces a newer. */
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	json_object *ledger;
	static int last;
	int err;

	pthread_mutex_lock(&turn);
	pthread_mutex_lock(&reprieved.lock);
	ledger = describe(&reprieved.budget);
	pthread_mutex_unlock(&reprieved.lock);
	err = store(ledger);
	if (err && err != last)
		log_line(LOG_ERR, "cannot keep the budgets in " PLACE_RUNTIME ": %s",
			 strerror(-err));
	last = err;
	pthread_mutex_unlock(&turn);
	json_object_put(ledger);
}
