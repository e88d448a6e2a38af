/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_SIGNALS_H
#define _REPRIEVE_SIGNALS_H

#include <linux/sched/signal.h>

struct incident;

/* It cannot change under the current task, nor under one whose siglock is held. */
static inline struct sighand_struct *sighand_of(struct task_struct *task)
{
	return rcu_dereference_protected(task->sighand, true);
}

/* The rest act on the current thread. */

/* Takes for itself the signal that it has just sent to its process. Needs siglock. */
bool signal_adopt(int signo);
/* Whether its own signal is still queued, and not one that another process has sent since. */
bool signal_is_deliverable(int signo, int code);
/* Discards every pending signal but SIGKILL. */
void signal_drop_all(void);
/* Undoes the sending of @in's signal, and sets the mask. */
void signal_revoke(const struct incident *in, u64 blocked);
/* Returns whether @signo, which is going to be delivered after all, will kill the process. */
bool signal_concede(int signo);

#endif
