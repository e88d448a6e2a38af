// SPDX-License-Identifier: GPL-2.0-only
#include "record/steward.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "policy/budget.h"
#include "policy/command.h"
#include "policy/stop.h"
#include "record/core.h"
#include "record/field.h"
#include "record/journal.h"
#include "record/store.h"

struct steward {
	const struct settings *settings;
	struct budget budget;
	struct core_sites sites;
	struct trail *trails;
	size_t trail_count;
	const char *store; /* NULL if the user has no home */
	char path[PATH_MAX];

	/* Of the latest incident. */
	struct subject subject;
	struct occasion occasion;
	struct herald herald;
	char over_budget[BUDGET_MAX_REASON];
	json_object *record;
	int core;
};

struct steward *steward_new(const struct settings *settings)
{
	struct steward *steward = calloc(1, sizeof(*steward));

	if (steward) {
		steward->settings = settings;
		steward->store = store_user_path(steward->path);
	}
	return steward;
}

static enum answer on_fault(void *data, struct incident *in, struct report *report)
{
	struct steward *steward = data;

	return record_ask_handler(&steward->occasion, steward->settings, report);
}

/* The hook makes the engine name every frame within the pause. */
static bool has_handler(const struct settings *settings)
{
	for (int fault = 0; fault < FAULT_COUNT; fault++)
		if (*settings->handlers[fault])
			return true;
	return false;
}

static bool wants_pages(void *data, uint64_t site)
{
	struct steward *steward = data;

	return steward->store && !core_refusal(&steward->subject, steward->settings) &&
	       !core_sites_have(&steward->sites, site);
}

static void before_resume(void *data, struct incident *in, const struct report *report)
{
	struct steward *steward = data;

	steward->core = core_make(in, &steward->subject, report, true);
}

static void before_end(void *data, const struct report *report)
{
	struct steward *steward = data;
	json_object *record = record_make(&steward->occasion, report);

	if (!steward->store)
		json_object_object_del(record, "id");
	steward->herald.tell(steward->herald.data, record);
	json_object_put(record);
}

static struct trail *find_trail(struct steward *steward, pid_t pid)
{
	for (size_t i = 0; i < steward->trail_count; i++)
		if (steward->trails[i].pid == pid)
			return &steward->trails[i];
	return NULL;
}

static void follow(struct steward *steward)
{
	struct trail *trail = find_trail(steward, steward->subject.pid);

	if (!trail) {
		trail = reallocarray(steward->trails, steward->trail_count + 1, sizeof(*trail));
		if (!trail)
			return;
		steward->trails = trail;
		trail += steward->trail_count++;
		trail->count = 0;
	}
	trail_add(trail, steward->record);
}

static void keep_record(struct steward *steward, const struct report *report)
{
	const char *command = steward->settings->after_recovery;
	bool recovered = report->verdict == VERDICT_RESUME;
	int core = recovered ? steward->core : -1;
	pid_t pid;

	steward->occasion.no_core = core_refusal(&steward->subject, steward->settings);
	steward->record = record_make(&steward->occasion, report);
	journal_send(steward->record);
	if (steward->store && !store_add(steward->store, 0700, steward->record, core))
		follow(steward);
	else
		json_object_object_del(steward->record, "id");
	if (core >= 0)
		core_sites_add(&steward->sites, report->site);
	if (!recovered || !*command)
		return;
	pid = command_start(command, text_serialize(steward->record, 0), -1);
	if (pid < 0)
		warnx("cannot run %s: %s", TEXT(command), strerror(-pid));
}

/* Returns whether it took from the budget. */
static bool admit(struct steward *steward, struct incident *in, pid_t pid)
{
	const struct settings *settings = steward->settings;

	if (subject_read(&steward->subject, pid))
		in->veto = in->veto ?: "the process cannot be read in /proc";
	in->veto = in->veto ?: subject_veto(&steward->subject);
	if (!in->veto && stop_is_set())
		in->veto = STOP_REASON;
	steward->occasion =
		(struct occasion){ &steward->subject, "ptrace", NULL,	    settings->engine.mode,
				   in->signo,	      in->code, in->address };
	if (in->veto || settings->engine.mode != MODE_RECOVER)
		return false;
	if (budget_claim(&steward->budget, &steward->subject, settings, clock_ms(),
			 steward->over_budget))
		return true;
	in->over_budget = steward->over_budget;
	steward->occasion.over_budget = true;
	return false;
}

json_object *steward_run(struct steward *steward, struct incident *in, pid_t pid,
			 struct herald herald, struct report *report)
{
	const struct engine_hooks hooks = { .data = steward,
					    .on_fault = has_handler(steward->settings) ? on_fault :
											 NULL,
					    .wants_pages = wants_pages,
					    .before_resume = before_resume,
					    .before_end = herald.tell ? before_end : NULL };
	bool claimed = admit(steward, in, pid);

	steward->core = -1;
	steward->herald = herald;
	engine_run(in, &steward->settings->engine, &hooks, report);
	if (claimed && report->verdict != VERDICT_RESUME)
		budget_refund(&steward->budget, &steward->subject);
	json_object_put(steward->record);
	steward->record = NULL;
	if (report->verdict != VERDICT_DELIVER)
		keep_record(steward, report);
	if (steward->core >= 0)
		close(steward->core);
	return steward->record;
}

void steward_ended(struct steward *steward, pid_t pid, int status)
{
	struct trail *trail = find_trail(steward, pid);
	char fate[RECORD_MAX_FATE];

	if (!trail)
		return;
	store_set_fate(steward->store, trail, record_fate(status, fate));
	*trail = steward->trails[--steward->trail_count];
}
