/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The task's threads, run in turn in the one task that an instance has, by exchanging registers.
 * A held thread runs only when the faulting one wakes it, or cannot go on without it.
 */
#ifndef TRIAL_STRANDS_H
#define TRIAL_STRANDS_H

#include "process/tracee.h"
#include "process/incident.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_INPUT, /* on standard input or a terminal */
	WAIT_EVENT, /* on any other descriptor, or for a signal or a child */
	WAIT_SIBLING, /* on descriptors that only the task itself writes to */
	WAIT_LOCK,
	WAIT_CONDITION,
	WAIT_SLEEP,
	WAIT_BUSY, /* it was computing, at the fault or when its turn ended */
	WAIT_FOREVER,
};

struct file;

struct wait {
	enum wait_kind kind;
	long timeout_ms; /* negative for none; LONG_MAX for one that is not known */
	long expired; /* the call's result when the time is up */
	uint64_t futex;
	struct file *input; /* with WAIT_INPUT */
	unsigned int
		sockets; /* the clients and listeners that poll() or select() would hear from */
	int client; /* one more than the accepted socket that is waited on alone, or 0 */
};

struct strand {
	struct thread thread;
	struct system_call call; /* that it is blocked in */
	struct wait wait;
	uint64_t changes; /* of the descriptors, when it blocked */
	long began_ms; /* how far ahead the clocks were then */
	unsigned int expiries, turns;
	bool examined;
	struct vectors
		*vectors; /* all its floating-point state, if it was stopped in mid-computation */
};

struct strands {
	struct strand *all; /* the faulting thread's is the first */
	unsigned int count, current;
	unsigned int idle_polls, naps; /* and the faulting thread's sleeps that followed one */
	bool polled; /* since its last sleep */
	bool loaded; /* the held threads are among them */
};

struct sandbox;

void strands_init(struct sandbox *sandbox);
void strands_deinit(struct strands *strands);

static inline bool strands_in_faulter(const struct strands *strands)
{
	return !strands->current;
}

static inline struct strand *strand_current(struct strands *strands)
{
	return &strands->all[strands->current];
}

/* For a model: the call cannot be answered yet. Returns 0. */
long strand_block(struct sandbox *sandbox, struct wait wait);
/* For a model: a call that does not block has found nothing. Returns whether that is a wait. */
bool strand_only_polls(struct sandbox *sandbox);
/* Answers the call that the instance has stopped at. It may switch strands, or end the trial. */
void strands_syscall(struct sandbox *sandbox);
/* Ends the turn of a strand that has computed for long, and is stopped. */
void strands_preempt(struct sandbox *sandbox);

/* Has a line arrive for the strand that waits for input; or with NULL, the end of the input. */
void strands_type(struct sandbox *sandbox, const char *line);

/* Lets time pass for each timer, and each wait with a timeout. Returns false if there is none. */
bool strands_linger(struct sandbox *sandbox);

int strands_wake(struct sandbox *sandbox, uint64_t futex, int most);
/* Adds a runnable strand. Returns its tid, or a negative errno. */
pid_t strands_add(struct sandbox *sandbox, const struct thread *thread);

#endif
