/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the daemon does around the engine, for `reprieve run` and within one process: budgets, the
 * emergency stop, handlers, small cores, the user's own records and the command after a recovery.
 */
#ifndef RECORD_STEWARD_H
#define RECORD_STEWARD_H

#include "engine/engine.h"
#include "policy/settings.h"

struct json_object;
struct steward;

/* Is shown a crash's record while the task is still frozen. See engine_hooks.before_end. */
struct herald {
	void (*tell)(void *data, struct json_object *record); /* or NULL */
	void *data;
};

/* Returns NULL if there is no memory. @settings must outlive it. */
struct steward *steward_new(const struct settings *settings);

/*
 * Stands for engine_run(), for the process that we know as @pid. A veto that @in has is kept.
 * Returns the record, which lasts until the next call, or NULL after VERDICT_DELIVER. It has no
 * "id" if it could not be stored. The after-recovery command is left for the caller to reap.
 */
struct json_object *steward_run(struct steward *steward, struct incident *in, pid_t pid,
				struct herald herald, struct report *report);

/* Tells the records of @pid, if it has any, of its wait status. */
void steward_ended(struct steward *steward, pid_t pid, int status);

#endif
