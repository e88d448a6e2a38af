/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_TASK_WORK_H
#define _REPRIEVE_TASK_WORK_H

#include <linux/sched.h>

/*
 * Has @task run @func before its next user instruction, and before it dequeues a signal. A task
 * that sleeps is left asleep, and sees no EINTR. @func also runs, with PF_EXITING set, if the task
 * exits first; if it is past that, this fails.
 */
int work_queue_on_return(struct task_struct *task, struct callback_head *work,
			 void (*func)(struct callback_head *));

/* The same, but @task may run on until it has a signal to dequeue, or other work. */
int work_queue_on_signal(struct task_struct *task, struct callback_head *work,
			 void (*func)(struct callback_head *));

/* Returns false if it is too late: @work has run, or is about to. */
bool work_withdraw(struct task_struct *task, struct callback_head *work);

#endif
