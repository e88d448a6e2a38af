/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread in the stop of a fatal signal, presented to the engine as an incident. */
#ifndef BACKEND_PTRACE_FROZEN_H
#define BACKEND_PTRACE_FROZEN_H

#include "backend/ptrace/hold.h"
#include "backend/ptrace/inject.h"
#include "backend/ptrace/proc.h"

enum {
	FROZEN_MAX_CORPSES = 4
};

/* A child that we had the task make. */
struct clone {
	pid_t pid, own_pid; /* as we see it, and as the task does */
};

/* A clone that hands over descriptors where pidfd_getfd() is refused. */
struct courier {
	struct clone clone;
	struct injector task;
	int inbox; /* our socket */
	int outbox; /* its own */
};

struct frozen {
	struct incident incident;
	struct proc_status status;
	struct injector task;
	struct vectors vectors; /* the task's, if a system call would lose them */
	struct hold hold;
	bool ended;

	int pidfd; /* or -1 */
	struct courier courier;

	bool vetted; /* the task may have instances */
	uint64_t growth_limit; /* of an instance's address space in bytes, or 0 */
	struct clone instance;
	struct clone corpses[FROZEN_MAX_CORPSES]; /* killed, and yet to be reaped */
	unsigned int corpse_count;
};

static inline struct frozen *frozen_of(struct incident *in)
{
	return (struct frozen *)in;
}

/*
 * Holds the siblings of @tid and describes the incident, with a veto if it cannot be recovered.
 * Its resume() or release() must follow.
 */
void frozen_init(struct frozen *frozen, pid_t tid, const struct proc_status *status,
		 const siginfo_t *info);

/* Lets a thread in a signal's stop take that signal. */
void frozen_deliver(pid_t tid, const struct proc_status *status, const siginfo_t *info);

/* instance.c */
pid_t instance_spawn(struct incident *in);
void instance_discard(struct incident *in, pid_t instance);
/* As inject_clone(), but a failure leaves its reason as the incident's veto. */
int clone_make(struct frozen *frozen, unsigned long flags, struct clone *clone,
	       struct injector *child);
void clone_kill(struct frozen *frozen, struct clone *clone);
void clones_reap(struct frozen *frozen);

/* files.c */
int files_open_code(struct incident *in, const struct mapping *code);
int files_open_path(struct incident *in, const char *path, int flags);

/* borrow.c */
int borrow_descriptor(struct incident *in, int fd);
void borrow_end(struct frozen *frozen);

#endif
