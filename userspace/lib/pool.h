/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The threads that handlers run on. */
#ifndef LIB_POOL_H
#define LIB_POOL_H

#include <reprieve.h>
#include <semaphore.h>
#include <stdbool.h>

struct job {
	void (*run)(struct job *job);
	const struct reprieve_error *error; /* to name, if the job can never finish */

	/* The pool's own. */
	struct job *next;
	int cpu; /* the raiser's */
	sem_t done;
};

/*
 * Runs @job on another thread, and waits for it. While the pool is retained this neither allocates
 * nor waits for a lock, so it is safe wherever the thread was interrupted. The exception is the
 * first job in the child of a fork(), which has to start a thread.
 */
void pool_run(struct job *job);

/* A pool that is not retained shrinks to no thread at all. These calls do not nest. */
int pool_retain(void);
void pool_release(void);

bool pool_owns_this_thread(void);

#endif
