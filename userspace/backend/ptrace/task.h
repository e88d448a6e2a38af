/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tracer remembers of a task. Most tasks need nothing, and have no entry. */
#ifndef BACKEND_PTRACE_TASK_H
#define BACKEND_PTRACE_TASK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "process/incident.h"

struct task {
	pid_t tid;

	/* Of a thread: a call with a timeout that was restarted, and when that is surely over. */
	uint64_t restarted_sp, restarted_until_ns;
	/* See recall.h. */
	bool set_back; /* by us, to make its call again */
	uint64_t handled_sp; /* of a call that a signal handler came after */
	unsigned int handler_calls; /* how many more calls it is followed for */
	/* See remainder.h. */
	bool in_remainder;
	struct system_call short_write;
	struct regs after_short_write;

	/* Its process's handler has repaired a fault. Threads copy this from their leader. */
	bool trusted;

	/* Of a process, in its leader's entry. */
	struct repairer repairer;
	bool borrows_memory; /* its parent's, as after vfork() */
	uint64_t dying_until_ns; /* a crash was declined, and its handler is running */
	int child_signal; /* that killed a child just now, and until when that counts */
	uint64_t child_signal_until_ns;
};

struct task *task_find(pid_t tid);
/* Makes the entry if there is none. Returns NULL when memory has run out. */
struct task *task_get(pid_t tid);
void task_forget(pid_t tid);

#endif
