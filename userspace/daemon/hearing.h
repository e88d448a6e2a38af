/* SPDX-License-Identifier: GPL-2.0-only */
/* One incident on its way through the daemon. */
#ifndef DAEMON_HEARING_H
#define DAEMON_HEARING_H

#include <sys/queue.h>

#include "daemon/patient.h"
#include "daemon/pool.h"
#include "daemon/protocol.h"
#include "policy/rules.h"

struct hearing {
	LIST_ENTRY(hearing) link;
	int incident, core;
	struct reprieve_info info;
	struct party party;
	struct patient *patient;
	struct settings settings;
	char rule[RULE_MAX_LABEL];
	struct occasion occasion;
	uint64_t deadline_ms;
	struct order order;
	struct note *note; /* whose report is the outcome */
};

/*
 * Takes @hearing to its verdict and its record, which may last a little past the deadline. Unless
 * it @has_room, it declines without a look at the task, and waits for nothing. In the mode
 * off it has none, and leaves no record.
 */
void hearing_run(struct hearing *hearing, bool has_room);

/*
 * Has @worker decide, and serves what it asks for meanwhile. Returns NULL with the report in the
 * note, or else what went wrong; the worker is then not to be used again.
 */
const char *hearing_consult(struct hearing *hearing, const struct worker *worker);

/* Moves the deadline, in the kernel too, to @ms after the freeze. */
void hearing_set_deadline(struct hearing *hearing, uint64_t ms);

#endif
