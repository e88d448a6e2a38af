/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_DESCRIBE_H
#define _REPRIEVE_DESCRIBE_H

#include <linux/reprieve.h>

struct fault;
struct incident;
struct task_struct;

/* Records the current task in @in: who it is, and what an instance must copy. */
int describe_task(struct incident *in, const struct fault *fault);
/* Fills in all but the id. @task's state must be in memory. */
void describe_thread(struct task_struct *task, struct reprieve_thread *thread);
int describe_names(const struct incident *in, struct reprieve_names __user *names);

#endif
