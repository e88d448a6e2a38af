/* SPDX-License-Identifier: GPL-2.0-only */
/* The other threads of a process that has an incident. */
#ifndef BACKEND_PTRACE_HOLD_H
#define BACKEND_PTRACE_HOLD_H

#include "process/incident.h"

struct hold {
	int *tids;
	int count;
};

/*
 * Stops every thread of @tid's process but itself. Fails with -EPERM if one is not ours to stop.
 * hold_release() follows either way.
 */
int hold_siblings(struct hold *hold, pid_t tid);

/* As incident_ops.siblings. With @nested, each thread's own id is looked up. */
int hold_describe(const struct hold *hold, bool nested, struct thread **list);

/* Resumes those that we stopped. Any that stopped for a reason of its own is reported again. */
void hold_release(struct hold *hold);

/* Fills in the state of a stopped thread, but for its id and the call that it is in. */
int hold_capture(pid_t tid, struct thread *thread);

#endif
