/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_HOLD_H
#define _REPRIEVE_HOLD_H

#include <linux/reprieve.h>

struct incident;
struct task_struct;

/*
 * Waits until the current process has no other incident, and then stops its other threads short
 * of user mode until @in is settled. Fails only if killed meanwhile.
 */
int hold_siblings(struct incident *in);
/* Lets the process have another incident. */
void hold_end(struct incident *in);
void holds_free(struct incident *in);

long holds_list(struct incident *in, struct reprieve_thread __user *entries, u64 capacity);

/* The probe of the task_newtask tracepoint. */
void hold_on_new_task(void *unused, struct task_struct *task, unsigned long clone_flags);

#endif
