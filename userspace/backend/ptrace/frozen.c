// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/frozen.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/ptrace/restart.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

static ssize_t frozen_read(struct incident *in, uint64_t address, void *buffer, size_t size)
{
	ssize_t done = tracee_read(frozen_of(in)->task.tid, address, buffer, size);

	return done == -EFAULT ? 0 : done;
}

static int frozen_mappings(struct incident *in, struct mapping **list)
{
	return proc_mappings(frozen_of(in)->task.tid, list);
}

static int frozen_siblings(struct incident *in, struct thread **list)
{
	struct frozen *frozen = frozen_of(in);

	return hold_describe(&frozen->hold, frozen->status.nested, list);
}

static int frozen_descriptors(struct incident *in, int **list)
{
	return proc_numbers(frozen_of(in)->task.tid, "fd", list);
}

static void clones_end(struct frozen *frozen)
{
	borrow_end(frozen);
	clone_kill(frozen, &frozen->instance);
	clones_reap(frozen);
}

static int loans_make(struct frozen *frozen, const struct patch *patch, unsigned int *made)
{
	for (*made = 0; *made < patch->loan_count; ++*made) {
		struct system_call call = tracee_loan_call(&patch->loans[*made]);
		long result = inject_call(&frozen->task, &call);

		if (result < 0)
			return result;
	}
	return 0;
}

/* Makes the patch's writes, or leaves the memory as it was. */
static int writes_make(pid_t tid, const struct patch *patch)
{
	unsigned char before[PATCH_MAX_BYTES], *next = before;
	ssize_t saved[PATCH_MAX_WRITES];
	int error;

	for (unsigned int i = 0; i < patch->write_count; next += patch->writes[i++].size)
		saved[i] = tracee_read(tid, patch->writes[i].address, next, patch->writes[i].size);
	error = tracee_write_patch(tid, patch);
	next = before;
	for (unsigned int i = 0; error && i < patch->write_count; next += patch->writes[i++].size)
		if (saved[i] > 0)
			tracee_write(tid, patch->writes[i].address, next, saved[i]);
	return error;
}

static int frozen_resume(struct incident *in, const struct patch *patch)
{
	struct frozen *frozen = frozen_of(in);
	struct injector *task = &frozen->task;
	unsigned int loans;
	int error;

	clones_end(frozen);
	error = loans_make(frozen, patch, &loans) ?: inject_return(task);
	error = error ?: writes_make(task->tid, patch);
	error = error ?: tracee_set_regs(task->tid, &patch->regs);
	if (error) {
		while (loans--)
			INJECT(task, SYS_mprotect, patch->loans[loans].address,
			       patch->loans[loans].size, PROT_NONE);
		return error;
	}
	tracee_set_mask(task->tid, patch->blocked);
	ptrace(PTRACE_CONT, task->tid, 0, 0);
	hold_release(&frozen->hold);
	frozen->ended = true;
	return 0;
}

void frozen_deliver(pid_t tid, const struct proc_status *status, const siginfo_t *info)
{
	/*
	 * The kernel drops an unhandled fault of a namespace's init for as long as that is traced.
	 * Once let go, it faults again and dies.
	 */
	if (status->own_pid == 1 && info->si_code > 0 &&
	    !(status->caught & signal_bit(info->si_signo)))
		ptrace(PTRACE_DETACH, tid, 0, (long)info->si_signo);
	else
		restart_continue(tid, info->si_signo);
}

static void frozen_release(struct incident *in)
{
	struct frozen *frozen = frozen_of(in);
	siginfo_t info = { .si_signo = in->signo, .si_code = in->code };

	if (frozen->ended)
		return;
	clones_end(frozen);
	if (inject_return(&frozen->task) != -ESRCH)
		frozen_deliver(frozen->task.tid, &frozen->status, &info);
	hold_release(&frozen->hold);
	frozen->ended = true;
}

static const struct incident_ops frozen_ops = {
	.read = frozen_read,
	.mappings = frozen_mappings,
	.siblings = frozen_siblings,
	.descriptors = frozen_descriptors,
	.open_code = files_open_code,
	.borrow = borrow_descriptor,
	.open_path = files_open_path,
	.spawn = instance_spawn,
	.discard = instance_discard,
	.resume = frozen_resume,
	.release = frozen_release,
};

static pid_t parent_as_seen(const struct proc_status *status)
{
	struct proc_status parent;

	if (!status->nested)
		return status->parent;
	return !proc_status(status->parent, &parent) && parent.nested ? parent.own_pid : 0;
}

/* Those that we inherited too let us fork. Any other might answer an injected call by killing. */
static bool has_own_filter(const struct proc_status *status)
{
	struct proc_status ours;

	return status->seccomp_filters &&
	       (proc_status(getpid(), &ours) || status->seccomp_filters > ours.seccomp_filters);
}

/* Returns why the incident cannot be recovered, or NULL. */
static const char *take_hold(struct frozen *frozen)
{
	struct thread *thread = &frozen->incident.thread;
	struct injector *task = &frozen->task;
	char byte;

	if (hold_capture(task->tid, thread) || !arch.is_native(&thread->regs))
		return "it is a 32-bit program";
	task->regs = thread->regs;
	task->blocked = thread->blocked;
	if (arch.calls_clear_vectors) {
		tracee_get_vectors(task->tid, &frozen->vectors);
		task->vectors = &frozen->vectors;
	}
	if (frozen->status.threads > 1 && hold_siblings(&frozen->hold, task->tid))
		return "one of its threads is not traced";
	if (tracee_read(task->tid, regs_sp(&task->regs), &byte, 1) == -EPERM)
		return "its memory is closed to reprieve: it changed user, or made itself undumpable";
	if (has_own_filter(&frozen->status))
		return "it has a seccomp filter of its own, which may forbid a clone";
	/* A clone would read zeroes for the missing pages, or wait for a thread that we hold. */
	if (proc_has_userfaultfd(task->tid))
		return "it has a userfaultfd, which a clone would go without";
	task->instruction = inject_find_instruction(task->tid);
	return task->instruction ? NULL : "it is being killed, or has no vDSO for a clone";
}

void frozen_init(struct frozen *frozen, pid_t tid, const struct proc_status *status,
		 const siginfo_t *info)
{
	*frozen = (struct frozen){
		.incident = {
			.ops = &frozen_ops,
			.signo = info->si_signo,
			.code = info->si_code,
			.address = info->si_code > 0 ? (uint64_t)info->si_addr : 0,
			.thread.tid = status->own_tid,
			.pid = status->own_pid,
			.parent = parent_as_seen(status),
			.uid = status->uid,
			.gid = status->gid,
			.began_ns = monotonic_ns(),
			/* A fault that was blocked or ignored has had its action reset by now. */
			.handled = status->caught & signal_bit(info->si_signo),
			.shares_memory = true,
		},
		.status = *status,
		.task = { .tid = tid, .signo = info->si_signo },
		.pidfd = -1,
	};
	frozen->incident.veto = take_hold(frozen);
}
