/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A blocking write that is interrupted after some bytes returns their count, and a program with no
 * signal handler may not expect that. So the thread is made to write the remainder, and then sees
 * the sum. Meanwhile its task has in_remainder set, and it must run under PTRACE_SYSCALL.
 */
#ifndef BACKEND_PTRACE_REMAINDER_H
#define BACKEND_PTRACE_REMAINDER_H

#include "backend/ptrace/task.h"

/* At a stop within signal delivery: puts back the short count, if we had taken it. */
void remainder_undo(pid_t tid, struct regs *regs);

/* Then: has a short write go on, unless a handler is about to run for @signo, which may be 0. */
void remainder_arrange(pid_t tid, struct regs *regs, int signo);

/* At the exit of the call that was arranged. */
void remainder_finish(struct task *task, long result);

#endif
