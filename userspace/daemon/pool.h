/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workers. One is kept ready. From its first incident on, a worker serves that user in that
 * cgroup alone, and is kept for a while with what it has learnt of their files.
 */
#ifndef DAEMON_POOL_H
#define DAEMON_POOL_H

#include "daemon/share.h"

enum worker_state {
	WORKER_NONE,
	WORKER_SPARE,
	WORKER_BUSY,
	WORKER_IDLE,
	WORKER_DYING
};

struct worker {
	enum worker_state state;
	pid_t pid;
	int socket, leash[2];
	struct party party;
	char *cgroup; /* in full, since a hash can be forged */
	uint64_t retire_ms;
};

/* Starts the first worker, and waits until it is in its sandbox. Fails with a negative errno. */
int pool_start(void);

/*
 * Returns a worker for @subject, or NULL and the reason if there is none by @deadline_ms, or before
 * @incident has ended.
 */
struct worker *pool_take(const struct subject *subject, int incident, uint64_t deadline_ms,
			 const char **why);

/* One that is not @sound is killed. */
void pool_return(struct worker *worker, bool sound);

/* For the main thread: reaps, retires and replaces. Returns how long it may sleep, for poll(). */
int pool_tend(void);

/* Returns how many workers there are. */
unsigned int pool_size(void);

#endif
