// SPDX-License-Identifier: GPL-2.0-only
/*
 * The faulting thread's siblings. If they ran, they would change the memory under the trials, and
 * one that called exit() would hide the crash. One that sleeps in a system call sleeps on.
 */
#include "hold.h"

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "describe.h"
#include "incident.h"
#include "task_work.h"

/* Has a reference to its incident until it is gone, and is freed with it. */
struct hold {
	struct callback_head work;
	struct incident *incident;
	struct task_struct *task;
	pid_t own_tid;
	bool gone; /* until then the thread cannot finish exiting, so it has its kernel stack */
};

static DEFINE_SPINLOCK(turn_lock);
static LIST_HEAD(turns); /* at most one incident of each process */

static void sit_out(struct incident *in)
{
	/* If the process is doomed, stay put until the core dump kills this thread. */
	if (!incident_await_outcome(in) && in->doomed)
		schedule_timeout_killable(10 * HZ);
}

static void hold_drop(struct hold *hold)
{
	struct incident *in = hold->incident;

	spin_lock(&in->lock);
	hold->gone = true;
	spin_unlock(&in->lock);
	incident_put(in);
}

static void hold_run(struct callback_head *work)
{
	struct hold *hold = container_of(work, struct hold, work);

	if (!(current->flags & PF_EXITING))
		sit_out(hold->incident);
	hold_drop(hold);
}

static bool runs_user_code(const struct task_struct *task)
{
#ifdef PF_USER_WORKER
	if (task->flags & PF_USER_WORKER)
		return false;
#endif
	return !(task->flags & (PF_IO_WORKER | PF_EXITING));
}

static void hold_thread(struct incident *in, struct task_struct *task)
{
	struct hold *hold = xa_load(&in->holds, task->pid);

	lockdep_assert_held(&turn_lock);
	if (task == in->task || !runs_user_code(task) || (hold && hold->task == task))
		return;
	hold = kzalloc(sizeof(*hold), GFP_ATOMIC | __GFP_NOWARN);
	if (!hold)
		goto fail;
	hold->incident = in;
	hold->task = task;
	hold->own_tid = task_pid_vnr(task);
	if (xa_insert(&in->holds, task->pid, hold, GFP_ATOMIC | __GFP_NOWARN))
		goto fail;
	get_task_struct(task);
	incident_get(in);
	if (work_queue_on_return(task, &hold->work, hold_run))
		hold_drop(hold); /* not the last reference: the frozen thread has one */
	else
		in->info.siblings++;
	return;

fail:
	kfree(hold);
	WRITE_ONCE(in->hold_failed, true);
}

static struct incident *turn_of(const struct task_struct *task)
{
	struct incident *in;

	lockdep_assert_held(&turn_lock);
	list_for_each_entry(in, &turns, turn_node)
		if (in->task->signal == task->signal)
			return in;
	return NULL;
}

/* A sibling that was already inside clone() makes a thread that the scan did not see. */
void hold_on_new_task(void *unused, struct task_struct *task, unsigned long clone_flags)
{
	struct incident *in;

	if (!(clone_flags & CLONE_THREAD))
		return;
	smp_mb(); /* either we see the turn, or hold_siblings() sees the thread */
	if (list_empty(&turns))
		return;
	spin_lock(&turn_lock);
	in = turn_of(task);
	if (in)
		hold_thread(in, task);
	spin_unlock(&turn_lock);
}

static void do_nothing(void *unused)
{
}

/* A thread that was in user mode has entered the kernel once its CPU has taken an interrupt. */
static void await_kernel_entry(struct incident *in)
{
	struct hold *hold;
	unsigned long tid;

	xa_for_each(&in->holds, tid, hold)
		if (READ_ONCE(hold->task->on_cpu))
			smp_call_function_single(task_cpu(hold->task), do_nothing, NULL, true);
}

int hold_siblings(struct incident *in)
{
	struct task_struct *task;
	struct incident *other;

	spin_lock(&turn_lock);
	while ((other = turn_of(current))) {
		incident_get(other);
		spin_unlock(&turn_lock);
		sit_out(other);
		incident_put(other);
		if (fatal_signal_pending(current))
			return -EINTR;
		spin_lock(&turn_lock);
	}
	in->info.began_ns = ktime_get_ns();
	list_add(&in->turn_node, &turns);
	smp_mb(); /* pairs with hold_on_new_task() */
	rcu_read_lock();
	for_each_thread(current, task)
		hold_thread(in, task);
	rcu_read_unlock();
	spin_unlock(&turn_lock);
	await_kernel_entry(in);
	return 0;
}

void hold_end(struct incident *in)
{
	struct hold *hold;
	unsigned long tid;

	spin_lock(&turn_lock);
	list_del(&in->turn_node);
	spin_unlock(&turn_lock);
	if (in->doomed)
		return;
	/* A thread that slept throughout would pin the incident, and the module, until it woke. */
	xa_for_each(&in->holds, tid, hold)
		if (work_withdraw(hold->task, &hold->work))
			hold_drop(hold);
}

void holds_free(struct incident *in)
{
	struct hold *hold;
	unsigned long tid;

	xa_for_each(&in->holds, tid, hold) {
		put_task_struct(hold->task);
		kfree(hold);
	}
	xa_destroy(&in->holds);
}

static unsigned long switch_count(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Part of a thread's state is in memory only while it is off its CPU. */
static bool describe_if_still(struct task_struct *task, struct reprieve_thread *thread)
{
	unsigned long switches = switch_count(task);

	smp_rmb(); /* the count comes first */
	/* Pairs with finish_task(). */
	if (smp_load_acquire(&task->on_cpu))
		return false;
	describe_thread(task, thread);
	smp_rmb(); /* the state comes before the second look */
	/* Likewise: a thread that has run meanwhile was counted before it left the CPU. */
	return !smp_load_acquire(&task->on_cpu) && switch_count(task) == switches;
}

static int hold_describe(struct hold *hold, struct reprieve_thread *thread)
{
	struct incident *in = hold->incident;
	int err;

	while (!incident_decided(in) && !fatal_signal_pending(current)) {
		spin_lock(&in->lock);
		if (hold->gone)
			err = -ENOENT;
		else
			err = describe_if_still(hold->task, thread) ? 0 : -EAGAIN;
		spin_unlock(&in->lock);
		thread->tid = hold->own_tid;
		if (err != -EAGAIN)
			return err;
		usleep_range(20, 100);
	}
	return -ESRCH;
}

long holds_list(struct incident *in, struct reprieve_thread __user *entries, u64 capacity)
{
	struct reprieve_thread *thread = kmalloc(sizeof(*thread), GFP_KERNEL);
	struct hold *hold;
	unsigned long tid;
	long count = 0;

	if (!thread)
		return -ENOMEM;
	xa_for_each(&in->holds, tid, hold) {
		int err = hold_describe(hold, thread);

		if (err == -ENOENT)
			continue;
		if (!err && count < capacity &&
		    copy_to_user(entries + count, thread, sizeof(*thread)))
			err = -EFAULT;
		if (err) {
			count = err;
			break;
		}
		count++;
	}
	kfree(thread);
	return count;
}
