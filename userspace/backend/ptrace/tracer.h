/* SPDX-License-Identifier: GPL-2.0-only */
/* The process that follows a command and its descendants, and turns their faults into incidents. */
#ifndef BACKEND_PTRACE_TRACER_H
#define BACKEND_PTRACE_TRACER_H

#include <signal.h>

#include "base/terms.h"
#include "process/incident.h"

/* Its name in ps, and how `reprieve detach` knows it. */
#define TRACER_NAME "reprieve-tracer"
/* Queued to the tracer with a thread's id as its value. It may have to be repeated. */
#define TRACER_DETACH_SIGNAL SIGRTMIN

/* The functions are called in the tracer. No tracee's stop is served meanwhile. */
struct tracer_client {
	char *const *except; /* names or paths of programs to let go of, up to a NULL */
	unsigned int decide_ms; /* the longest that decide() is meant to take */
	void *data;
	/* Once, while the command starts. */
	void (*prepare)(void *data);
	/* Ends @in with its resume() or release(). @pid is as the tracer sees it. */
	enum verdict (*decide)(void *data, struct incident *in, pid_t pid);
	/* A program was let go unasked. @why continues a sentence that starts with its name. */
	void (*let_go)(void *data, pid_t pid, const char *name, const char *why);
	/* A task has ended, with this wait status. Its parent has yet to hear of it. */
	void (*ended)(void *data, pid_t tid, int status);
	/* The process that was started has ended, or is no longer traced. */
	void (*command_gone)(void *data);
};

/*
 * Starts a tracer of the calling process that is not its child, and that keeps only standard error
 * open. Returns NULL, or why tracing is impossible and what to do about it.
 *
 * As pid 1 of a namespace it returns in a child. The caller stays behind as the init, which passes
 * signals on, reaps orphans, and exits with the child's status.
 */
const char *tracer_launch(const struct tracer_client *client);

/* The tracer's loop, for tracer_launch(). It returns when nothing is left to trace. */
void tracer_follow(const struct tracer_client *client, pid_t command);

#endif
