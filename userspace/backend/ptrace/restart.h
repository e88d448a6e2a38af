/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hides from a program the interruptions that only tracing causes: ours, and those of ignored
 * signals, which the kernel drops at once unless the task is traced. It restarts most calls by
 * itself. Those that fail with EINTR instead, such as epoll_wait(), are restarted here.
 */
#ifndef BACKEND_PTRACE_RESTART_H
#define BACKEND_PTRACE_RESTART_H

#include <stdbool.h>
#include <sys/types.h>

#include "arch/regs.h"

/* At a signal's stop or a PLAIN_STOP: has an interrupted call restarted unless a handler runs. */
void restart_arrange(pid_t tid, struct regs *regs);

/* Then lets @tid go on with @signo, which may be 0. */
void restart_go_on(pid_t tid, int signo);

/* Both in turn. */
void restart_continue(pid_t tid, int signo);

/* Deals with a SYSCALL_STOP, which only a call that was restarted causes. */
void restart_follow(pid_t tid);

#endif
