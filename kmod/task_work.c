// SPDX-License-Identifier: GPL-2.0-only
/*
 * All that we use of task work. Upstream exports none of it. Debian exports task_work_add(), for
 * Android's binder, so that is an ordinary direct call, which IBT does not check.
 */
#include "task_work.h"

#include <linux/task_work.h>

int work_queue_on_return(struct task_struct *task, struct callback_head *work,
			 void (*func)(struct callback_head *))
{
	init_task_work(work, func);
	return task_work_add(task, work, TWA_RESUME);
}

int work_queue_on_signal(struct task_struct *task, struct callback_head *work,
			 void (*func)(struct callback_head *))
{
	init_task_work(work, func);
	return task_work_add(task, work, TWA_NONE);
}

/*
 * This keeps to the protocol of task_work_cancel(). Adding and running only ever swap the head of
 * the list, and the runner passes through pi_lock before it walks what it has detached.
 */
bool work_withdraw(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works;
	struct callback_head *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	while ((next = READ_ONCE(*link))) {
		if (next != work)
			link = &next->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return next;
}
