/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * System calls made in a stopped task on our behalf. After each, the task has its own registers and
 * mask again and its signal is still pending, so if we die it dies as it would have. During one it
 * has PTRACE_O_EXITKILL, as it would otherwise run on from the borrowed instruction.
 */
#ifndef BACKEND_PTRACE_INJECT_H
#define BACKEND_PTRACE_INJECT_H

#include "process/tracee.h"

struct injector {
	pid_t tid;
	uint64_t instruction; /* from inject_find_instruction() */
	struct regs regs;
	uint64_t blocked;
	const struct vectors *vectors; /* to be put back after a call, or NULL */
	int signo; /* of the signal's stop that the task was found in, if it was */
	bool moved; /* it has left that stop */
	bool job_stopped; /* it was run through a stop by job control */
	pid_t child; /* made by the last call, in our pid namespace */
};

/* The address of a system call instruction in a task's vDSO, or 0. */
uint64_t inject_find_instruction(pid_t tid);

/* Returns the call's result, or -ESRCH if the task has died. */
long inject_call(struct injector *task, const struct system_call *call);

#define INJECT(task, number, ...) \
	inject_call(task, &(struct system_call){ number, { __VA_ARGS__ } })

/*
 * Has @parent make a traced and stopped child that signals nobody when it ends, and that only
 * wait4(__WCLONE) sees. Returns its pid as @parent sees it, and sets @child up for calls.
 */
long inject_clone(struct injector *parent, unsigned long flags, struct injector *child);

/* Brings the task back to its signal's stop, from where that can be delivered or dropped. */
int inject_return(struct injector *task);

#endif
