/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The workers. One is kept ready. From its first incident on, a worker serves that user in that
 * cgroup alone, and is kept for a while with what it has learnt of their files.
 */
#ifndef DAEMON_POOL_H
#define DAEMON_POOL_H

#include "policy/subject.h"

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
	int socket;
	uid_t uid;
	char *cgroup;
	uint64_t retire_ms;
};

/* Starts the first worker, and waits until it is in its sandbox. Fails with a negative errno. */
int pool_start(void);

/* Returns a worker for @subject, or NULL and the reason if there is none by @deadline_ms. */
struct worker *pool_take(const struct subject *subject, uint64_t deadline_ms, const char **why);

/* One that is not @sound is killed. */
void pool_return(struct worker *worker, bool sound);

/* For the main thread: reaps, retires and replaces. Returns how long it may sleep, for poll(). */
int pool_tend(void);

/* Returns how many workers there are. */
unsigned int pool_size(void);

#endif
