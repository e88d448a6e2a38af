/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracee's stops. They are looked at and never consumed: waiting for a stop clears its signal,
 * which a tracer that then died would have swallowed. What nobody resumes is reported again, so
 * there is no queue of events either.
 *
 * A stop is waitid()'s si_status: a signal, and above it a PTRACE_EVENT_*.
 */
#ifndef BACKEND_PTRACE_STOP_H
#define BACKEND_PTRACE_STOP_H

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>

#include "base/clock.h"

#define TRACE_OPTIONS                                                                             \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | \
	 PTRACE_O_TRACEEXEC)

/* A new task's first stop, that of PTRACE_INTERRUPT, and the end of a stop by job control. */
#define PLAIN_STOP (PTRACE_EVENT_STOP << 8 | SIGTRAP)

/* The kernel's own results of a call, which only a tracer sees. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR,
	ERESTARTNOHAND,
	ERESTART_RESTARTBLOCK = 516,
};

static inline int stop_event(int stop)
{
	return stop >> 8;
}

/* Returns the stop that @tid is in, 0 if it is running, or -ESRCH if it has ended. */
int stop_peek(pid_t tid);

/* The same, after waiting for up to @limit_ms. SIGCHLD must be blocked. */
int stop_await(pid_t tid, unsigned int limit_ms);

/* Returns the next stop of @tid however long it takes, or -ESRCH. */
int stop_next(pid_t tid);

#endif
