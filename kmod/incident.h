/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_INCIDENT_H
#define _REPRIEVE_INCIDENT_H

#include <linux/kref.h>
#include <linux/path.h>
#include <linux/reprieve.h>
#include <linux/sched/signal.h>
#include <linux/xarray.h>

#include "arch.h"
#include "forced.h"

struct patch;

/* What an instance copies from the task, besides its memory. */
struct likeness {
	struct k_sigaction actions[_NSIG];
	unsigned long altstack, altstack_size;
	unsigned int altstack_flags;
	unsigned long stack_limit;
	unsigned long space_left, data_left; /* under RLIMIT_AS and RLIMIT_DATA */
	struct arch_state *arch;
};

/*
 * One frozen fault. It gets one verdict, from whoever is first: the worker, the deadline, SIGKILL
 * or the off switch. The frozen thread carries that out, and then settles the outcome.
 */
struct incident {
	struct kref ref;

	/* Constant once the incident is queued. */
	struct task_struct *task;
	struct mm_struct *mm; /* by mmgrab(), so a stray descriptor keeps no memory alive */
	struct path exe;
	struct reprieve_info info;
	struct disposition lost;
	struct likeness likeness;
	struct reprieve_area *areas;
	unsigned int area_count;
	unsigned long frozen_at;

	struct xarray pages; /* by address >> PAGE_SHIFT */
	struct page *zeroes;
	atomic_t page_count;
	unsigned int max_pages;

	struct list_head queue_node, turn_node;
	u64 queue_round;
	struct xarray holds; /* by thread id */
	bool hold_failed;

	spinlock_t lock; /* for writing the next five, and for the holds' @gone */
	enum reprieve_outcome verdict;
	u64 verdict_pause_ns;
	struct patch *patch;
	unsigned long deadline;
	struct pid *instance;
	wait_queue_head_t changed; /* a verdict, a new deadline or a finished errand */

	enum reprieve_outcome outcome; /* its release publishes the next three */
	int error;
	bool doomed; /* the signal is about to kill the process */
	u64 pause_ns;
	wait_queue_head_t settled;
};

/* For the current thread. An incident pins the module. */
struct incident *incident_create(void);
void incident_put(struct incident *in);

static inline struct incident *incident_get(struct incident *in)
{
	kref_get(&in->ref);
	return in;
}

/* From then on the task may run, so whatever was read of it since may be stale. */
static inline bool incident_decided(const struct incident *in)
{
	return READ_ONCE(in->verdict) != REPRIEVE_PENDING;
}

static inline enum reprieve_outcome incident_outcome(const struct incident *in)
{
	/* Pairs with incident_settle(). */
	return smp_load_acquire(&in->outcome);
}

/* Takes over @patch, unless there is a verdict already: then it fails with -ESRCH. */
int incident_decide(struct incident *in, enum reprieve_outcome verdict, struct patch *patch);
int incident_set_deadline(struct incident *in, unsigned long ms);
/* For the frozen thread: returns once there is a verdict. */
void incident_await_verdict(struct incident *in);
void incident_settle(struct incident *in, enum reprieve_outcome outcome);
int incident_await_outcome(struct incident *in);

#endif
