/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call that a thread has just left, at a stop within signal delivery. Some kernels have
 * forgotten it by then (arch.forgets_calls), and have already set the thread back if they mean to
 * restart it. The call is then pieced together, and restarted, by hand.
 */
#ifndef BACKEND_PTRACE_RECALL_H
#define BACKEND_PTRACE_RECALL_H

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "backend/ptrace/task.h"

/* Its number is negative if there is none. Its result is in @regs. */
void recall_call(pid_t tid, const struct regs *regs, struct system_call *call);

/* close() has freed the descriptor whatever it returns. */
static inline bool recall_is_repeatable(const struct system_call *call)
{
	return call->number >= 0 && call->number != SYS_close;
}

/* Whether the thread is in a call that has done nothing. @regs become as struct thread has them. */
bool recall_unfinished(pid_t tid, struct regs *regs);

/* Has a call that failed with EINTR made again, unless a handler runs first. */
void recall_repeat(pid_t tid, struct regs *regs, const struct system_call *call);

/* At each stop within signal delivery, before all else: puts back the EINTR, if we had taken it. */
void recall_undo(pid_t tid, struct regs *regs);
/* And after all else: @signo, which may be 0, is about to be delivered. */
void recall_deliver(pid_t tid, struct regs *regs, int signo);

/* Meanwhile the thread must run under PTRACE_SYSCALL, with each stop passed to recall_follow(). */
static inline bool recall_follows(const struct task *task)
{
	return task->set_back || task->handler_calls;
}

void recall_follow(struct task *task, const struct __ptrace_syscall_info *info);

#endif
