/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * reprieved. The main thread takes incidents from the module and never waits for a task, a worker
 * or the store. Each incident is heard on a thread of its own, which gets its verdict from a
 * worker; the scribe's thread writes it down afterwards.
 */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include <pthread.h>

#include "backend/module/module.h"
#include "daemon/log.h"
#include "policy/budget.h"
#include "policy/rules.h"

struct daemon {
	/* Set at the start. */
	struct module *module;
	const char *metrics_folder;
	bool has_counters;
	int wake; /* an eventfd, by which the main thread is asked to tend the pool */

	/* The main thread's. */
	struct rules rules;
	char reload_error[RULES_MAX_ERROR];

	/* Guards @budget, the pool, the hearings and the patients. It is never held for long. */
	pthread_mutex_t lock;
	pthread_cond_t changed; /* a worker or a patient was let go */
	struct budget budget;
};

extern struct daemon reprieved;

/* Waits for @changed, with @lock held. Returns false once @deadline_ms has passed. */
bool daemon_wait(uint64_t deadline_ms);

/* Starts a detached thread. Fails with a negative errno. */
int daemon_thread(void *(*run)(void *data), void *data);

/* Passes the state of the emergency stop, and of the last reload, to the log and the metrics. */
void daemon_publish(void);

/* Reads the settings. On failure the last good rules stay. */
int daemon_reload(void);

#endif
