// SPDX-License-Identifier: GPL-2.0-only
/*
 * The task work that takes a thread from the sending of its signal to its freeze.
 *
 * If the signal is masked, the work is queued with no notice. get_signal() then runs it once the
 * mask is lifted, at no cost to anyone else. Should other work have it run sooner, it does nothing.
 */
#include "request.h"

#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "signals.h"
#include "task_work.h"

struct request {
	struct callback_head work;
	struct fault fault;
	struct task_struct *task; /* which cannot finish exiting until @work has run */
	struct hlist_node node;
};

/* Those for a masked signal, one a thread. After a sigwait(), nothing may ever run them. */
static DEFINE_HASHTABLE(dormant, 8);
static DEFINE_SPINLOCK(dormant_lock); /* inside siglock */

static void request_free(struct request *request)
{
	kfree(request);
	module_put(THIS_MODULE); /* reprieve_exit() waits for the caller to leave our text */
}

static void request_run(struct callback_head *work)
{
	struct request *request = container_of(work, struct request, work);

	spin_lock_irq(&dormant_lock);
	hash_del(&request->node);
	spin_unlock_irq(&dormant_lock);
	/* The signal may have been taken by sigwait(), or just ahead of this work. */
	if (!(current->flags & PF_EXITING) && !fatal_signal_pending(current) &&
	    signal_is_deliverable(request->fault.signo, request->fault.code))
		freeze_current(&request->fault);
	request_free(request);
}

static void request_withdraw(struct request *request)
{
	lockdep_assert_held(&dormant_lock);
	if (!work_withdraw(request->task, &request->work))
		return;
	hash_del(&request->node);
	request_free(request);
}

static int request_queue(struct request *request)
{
	struct task_struct *task = request->task;
	struct hlist_node *next;
	struct request *older;
	int err;

	lockdep_assert_held(&dormant_lock);
	hash_for_each_possible_safe(dormant, older, next, node, (unsigned long)task)
		if (older->task == task)
			request_withdraw(older);
	if (!sigismember(&task->blocked, request->fault.signo))
		return work_queue_on_return(task, &request->work, request_run);
	err = work_queue_on_signal(task, &request->work, request_run);
	if (!err)
		hash_add(dormant, &request->node, (unsigned long)task);
	return err;
}

void request_freeze(struct task_struct *task, const struct fault *fault)
{
	struct request *request = kmalloc(sizeof(*request), GFP_ATOMIC | __GFP_NOWARN);

	lockdep_assert_irqs_disabled();
	if (!request)
		return;
	*request = (struct request){ .fault = *fault, .task = task };
	__module_get(THIS_MODULE);
	spin_lock(&dormant_lock);
	if (request_queue(request))
		request_free(request);
	spin_unlock(&dormant_lock);
}

void requests_withdraw(void)
{
	struct hlist_node *next;
	struct request *request;
	unsigned int bucket;

	spin_lock_irq(&dormant_lock);
	hash_for_each_safe(dormant, bucket, next, request, node)
		request_withdraw(request);
	spin_unlock_irq(&dormant_lock);
}
