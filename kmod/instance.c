// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turning the worker's tracee into a clone of the task. The task itself sees no child, uses no pid
 * and pays for nothing. The tracer could do most of this by injecting calls, so it gains no rights.
 */
#include "instance.h"

#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "incident.h"
#include "mirror.h"
#include "signals.h"
#include "task_work.h"

struct becoming {
	struct callback_head work;
	struct incident *incident;
	unsigned long space_left, data_left;
};

static void set_limit(unsigned int resource, unsigned long pages, unsigned long more)
{
	WRITE_ONCE(current->signal->rlim[resource].rlim_cur, size_add(pages << PAGE_SHIFT, more));
}

static int copy_memory(const struct becoming *becoming)
{
	struct mm_struct *to = current->mm, *from = becoming->incident->mm;
	int err;

	/* These point into the address space that is going away. */
	current->rseq = NULL;
	current->robust_list = NULL;
	current->clear_child_tid = NULL;

	set_limit(RLIMIT_AS, 0, RLIM_INFINITY);
	set_limit(RLIMIT_DATA, 0, RLIM_INFINITY);
	err = mirror_map(becoming->incident);
	set_limit(RLIMIT_AS, to->total_vm, becoming->space_left);
	set_limit(RLIMIT_DATA, to->data_vm, becoming->data_left);

	/* With these, brk() and mmap() answer as they would in the task. */
	mmap_write_lock(to);
	to->start_data = from->start_data;
	to->end_data = from->end_data;
	to->start_brk = from->start_brk;
	to->brk = from->brk;
	to->mmap_base = from->mmap_base;
	mmap_write_unlock(to);
	return err;
}

static void copy_signals(const struct likeness *likeness)
{
	signal_drop_all();
	spin_lock_irq(&sighand_of(current)->siglock);
	memcpy(sighand_of(current)->action, likeness->actions, sizeof(likeness->actions));
	spin_unlock_irq(&sighand_of(current)->siglock);
	current->sas_ss_sp = likeness->altstack;
	current->sas_ss_size = likeness->altstack_size;
	current->sas_ss_flags = likeness->altstack_flags;
}

static int become(const struct becoming *becoming)
{
	struct incident *in = becoming->incident;
	int err = arch_state_load(in->likeness.arch);

	if (err)
		return err;
	if (incident_decided(in))
		return -ESRCH;
	/* A bad signal frame kills without telling the tracer. Only 1 stops a piped core too. */
	set_limit(RLIMIT_CORE, 0, 1);
	copy_signals(&in->likeness);
	return copy_memory(becoming);
}

/* With no_new_privs, it cannot turn into something that the tracer may not kill. */
static bool is_fit(struct task_struct *task)
{
	return task->ptrace & PT_EXITKILL && task_no_new_privs(task) && thread_group_empty(task);
}

static void becoming_run(struct callback_head *work)
{
	struct becoming *becoming = container_of(work, struct becoming, work);
	struct incident *in = becoming->incident;
	struct kernel_siginfo info;

	if (!(current->flags & PF_EXITING) && is_fit(current)) {
		clear_siginfo(&info);
		info.si_signo = SIGSTOP;
		info.si_code = SI_KERNEL;
		info.si_errno = -become(becoming);
		send_sig_info(SIGSTOP, &info, current);
	}
	kfree(becoming);
	incident_put(in);
}

static struct task_struct *tracee_get(pid_t pid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	task = task && ptrace_parent(task) == current && is_fit(task) ? get_task_struct(task) :
									NULL;
	rcu_read_unlock();
	return task;
}

static void instance_replace(struct incident *in, struct pid *pid)
{
	struct pid *old;

	spin_lock(&in->lock);
	old = in->instance;
	in->instance = pid;
	spin_unlock(&in->lock);
	if (old && old != pid)
		kill_pid(old, SIGKILL, 1);
	put_pid(old);
}

static int becoming_queue(struct incident *in, struct task_struct *task)
{
	struct becoming *becoming = kmalloc(sizeof(*becoming), GFP_KERNEL_ACCOUNT);
	int err;

	if (!becoming)
		return -ENOMEM;
	becoming->incident = incident_get(in);
	becoming->space_left = min(in->likeness.space_left, rlimit(RLIMIT_AS));
	becoming->data_left = min(in->likeness.data_left, rlimit(RLIMIT_DATA));
	instance_replace(in, get_task_pid(task, PIDTYPE_PID));
	err = work_queue_on_return(task, &becoming->work, becoming_run);
	if (err) {
		incident_put(in);
		kfree(becoming);
	}
	return err;
}

int instance_request(struct incident *in, pid_t pid)
{
	struct task_struct *task;
	int err;

	if (in->info.flags & REPRIEVE_FOREIGN)
		return -EOPNOTSUPP;
	task = tracee_get(pid);
	if (!task)
		return -EPERM;
	err = becoming_queue(in, task);
	put_task_struct(task);
	return err;
}

void instance_kill(struct incident *in)
{
	instance_replace(in, NULL);
}
