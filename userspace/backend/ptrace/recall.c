// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/recall.h"

#include <errno.h>
#include <string.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

enum {
	/* A handler that makes more calls than this is taken to have left by longjmp(). */
	MAX_HANDLER_CALLS = 256,
};

static bool is_call_at(pid_t tid, uint64_t address)
{
	char code[sizeof(address)];
	ssize_t size = arch.syscall_code.size;

	return tracee_read(tid, address, code, size) == size &&
	       !memcmp(code, arch.syscall_code.bytes, size);
}

static uint64_t call_before(const struct regs *regs)
{
	return regs_pc(regs) - arch.syscall_code.size;
}

/*
 * The result has overwritten it. The kernel keeps a copy, which is in no set of registers, and
 * which PTRACE_GET_SYSCALL_INFO gives only if the stop's code says that it is at a call's entry.
 */
static bool first_argument(pid_t tid, uint64_t *argument)
{
	struct __ptrace_syscall_info call = { 0 };
	siginfo_t real, feigned;

	if (ptrace(PTRACE_GETSIGINFO, tid, 0, &real))
		return false;
	feigned = (siginfo_t){ real.si_signo, .si_code = PTRACE_EVENT_SECCOMP << 8 | SIGTRAP };
	ptrace(PTRACE_SETSIGINFO, tid, 0, &feigned);
	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(call), &call);
	ptrace(PTRACE_SETSIGINFO, tid, 0, &real);
	*argument = call.seccomp.args[0];
	return call.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

/* The registers are as the call left them, but the kernel's copy is now that of rt_sigreturn. */
static bool is_back_from_handler(pid_t tid, const struct regs *regs)
{
	const struct task *task = task_find(tid);

	return task && task->handler_calls && task->handled_sp == regs_sp(regs);
}

void recall_call(pid_t tid, const struct regs *regs, struct system_call *call)
{
	arch.syscall_get(regs, call);
	if (arch.forgets_calls && !is_back_from_handler(tid, regs) &&
	    is_call_at(tid, call_before(regs)) && first_argument(tid, &call->args[0]))
		call->number = (int)arch.get(regs, arch.syscall_register);
}

bool recall_unfinished(pid_t tid, struct regs *regs)
{
	long error = -regs_result(regs);
	struct system_call call;

	if (arch.forgets_calls && is_call_at(tid, regs_pc(regs))) {
		arch.set(regs, arch.pc, regs_pc(regs) + arch.syscall_code.size);
		return true;
	}
	if (error != EINTR && error != ERESTARTSYS && error != ERESTARTNOINTR &&
	    error != ERESTARTNOHAND && error != ERESTART_RESTARTBLOCK)
		return false;
	recall_call(tid, regs, &call);
	if (!recall_is_repeatable(&call))
		return false;
	if (arch.forgets_calls)
		arch.set(regs, arch.result, call.args[0]);
	return true;
}

void recall_repeat(pid_t tid, struct regs *regs, const struct system_call *call)
{
	struct task *task = arch.forgets_calls ? task_get(tid) : NULL;

	if (task) {
		task->set_back = true;
		arch.syscall_prepare(regs, call_before(regs), call);
	} else if (!arch.forgets_calls) {
		arch.set(regs, arch.result, -ERESTARTNOHAND);
	}
	tracee_set_regs(tid, regs);
}

void recall_undo(pid_t tid, struct regs *regs)
{
	struct task *task = task_find(tid);

	if (!task || !task->set_back)
		return;
	task->set_back = false;
	arch.set(regs, arch.pc, regs_pc(regs) + arch.syscall_code.size);
	arch.set(regs, arch.result, -EINTR);
	tracee_set_regs(tid, regs);
}

void recall_deliver(pid_t tid, struct regs *regs, int signo)
{
	struct task *task;

	if (!arch.forgets_calls || !signo ||
	    !(is_call_at(tid, regs_pc(regs)) || is_call_at(tid, call_before(regs))) ||
	    !proc_catches(tid, signo))
		return;
	recall_undo(tid, regs);
	task = task_get(tid);
	if (task && !task->handler_calls) {
		task->handled_sp = regs_sp(regs);
		task->handler_calls = MAX_HANDLER_CALLS;
	}
}

void recall_follow(struct task *task, const struct __ptrace_syscall_info *info)
{
	bool back = info->stack_pointer == task->handled_sp;

	task->set_back = false;
	if (!task->handler_calls)
		return;
	/* The exit at that stack pointer is rt_sigreturn's, and any entry after it is news. */
	if (info->op == PTRACE_SYSCALL_INFO_ENTRY)
		task->handler_calls = back ? 0 : task->handler_calls - 1;
	else if (back)
		task->handler_calls = 1;
}
