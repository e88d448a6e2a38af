/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon remembers of a process, from its first incident to its end. */
#ifndef DAEMON_PATIENT_H
#define DAEMON_PATIENT_H

#include "backend/module/module.h"
#include "process/incident.h"
#include "record/store.h"

struct patient {
	struct patient *next;
	pid_t pid;
	uint64_t start_ns;
	unsigned int references;
	bool busy, exited;
	int status;
	struct trail trail;
	uint64_t restart_unit; /* the hash of the unit whose restart is planned, or 0 */
	bool restarting;

	/* These belong to the hearing that has it busy, and are forgotten at an exec. */
	uint64_t exec_id;
	struct history {
		int trusted_signo;
		uint64_t trusted_handler;
		struct repairer repairer;
		int fatal_signo; /* of the last crash, if that was left to take its course */
		uint64_t fatal_ms;
		unsigned int outlived; /* such crashes in a row that were not fatal after all */
	} history;
};

/* Each of these takes the daemon's lock. */

/* Finds or makes the entry, and takes a reference. Returns NULL if there is no memory. */
struct patient *patient_get(const struct reprieve_info *info);
void patient_put(struct patient *patient);

/*
 * A task is let go before its worker reports, so it can fault again first. This waits until the
 * earlier incident is settled, or returns false at @deadline_ms.
 */
bool patient_enter(struct patient *patient, const struct reprieve_info *info, uint64_t deadline_ms);
void patient_leave(struct patient *patient);

void patient_note(struct patient *patient, const json_object *record);
void patient_exited(const struct module_event *event);
/* Whether the crash that @event ends has a record, or is about to. */
bool patient_explains(const struct module_event *event);

/* Returns false if a restart was planned already. */
bool patient_plan_restart(struct patient *patient, const char *unit);
/* Returns whether its restart is still due. One serves all the recovered processes of a unit. */
bool patient_begin_restart(pid_t pid, uint64_t start_ns);

#endif
