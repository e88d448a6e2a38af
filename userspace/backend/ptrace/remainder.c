// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/remainder.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/recall.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

/* It may be short for another reason. The second call then fails, and the count stands. */
static bool is_short_write(const struct system_call *call, long written)
{
	if (call->number != SYS_write &&
	    (call->number != SYS_sendto || (int)call->args[3] & ~(MSG_NOSIGNAL | MSG_MORE)))
		return false;
	return written > 0 && (uint64_t)written < call->args[2];
}

void remainder_undo(pid_t tid, struct regs *regs)
{
	struct task *task = task_find(tid);

	if (!task || !task->in_remainder)
		return;
	task->in_remainder = false;
	*regs = task->after_short_write;
	tracee_set_regs(tid, regs);
}

void remainder_arrange(pid_t tid, struct regs *regs, int signo)
{
	uint64_t written = regs_result(regs);
	struct proc_status status;
	struct system_call call;
	struct task *task;

	recall_call(tid, regs, &call);
	/* These are the write's own failure, and each further attempt would raise them again. */
	if (!is_short_write(&call, written) || signo == SIGPIPE || signo == SIGXFSZ)
		return;
	if (signo && (proc_status(tid, &status) || status.caught & signal_bit(signo)))
		return;
	task = task_get(tid);
	if (!task)
		return;
	task->in_remainder = true;
	task->after_short_write = *regs;
	task->short_write = call;
	call.args[1] += written;
	call.args[2] -= written;
	arch.syscall_prepare(regs, regs_pc(regs) - arch.syscall_code.size, &call);
	tracee_set_regs(tid, regs);
}

void remainder_finish(struct task *task, long result)
{
	struct regs *regs = &task->after_short_write;

	task->in_remainder = false;
	if (result > 0)
		arch.set(regs, arch.result, regs_result(regs) + result);
	tracee_set_regs(task->tid, regs);
	/* It was interrupted again, and the next round starts from a stop within signal delivery. */
	if ((result > 0 || result == -ERESTARTSYS) &&
	    is_short_write(&task->short_write, regs_result(regs)))
		ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
}
