// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Waking a CPU that has gone idle costs more than all the rest of a raise, so a thread whose peer
 * is on another CPU polls for a moment before it sleeps. On the same CPU that would only delay the
 * peer. A thread that polls in vain does so ever more rarely: slow handlers, rare raises and
 * crowded machines then waste next to nothing.
 */
#include "lib/wait.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "lib/arch.h"

enum {
	POLL_NANOSECONDS = 100000, /* enough for the peer's CPU to wake, even a virtual one */
	MAX_PENALTY = 255,
};

/* Counted in waits that sleep at once. */
static __thread unsigned int penalty, penalty_left;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static bool poll_for_post(sem_t *semaphore)
{
	uint64_t end = now_ns() + POLL_NANOSECONDS;

	while (sem_trywait(semaphore)) {
		if (now_ns() > end)
			return false;
		arch_relax();
	}
	return true;
}

void wait_for_post(sem_t *semaphore)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (sem_wait(semaphore))
		;
	pthread_setcancelstate(state, NULL);
}

void wait_for_peer(sem_t *semaphore, int peer_cpu)
{
	if (penalty_left) {
		penalty_left--;
	} else if (peer_cpu >= 0 && peer_cpu != sched_getcpu()) {
		if (poll_for_post(semaphore)) {
			penalty /= 2;
			return;
		}
		penalty_left = penalty;
		penalty = (2 * penalty + 1) & MAX_PENALTY;
	}
	wait_for_post(semaphore);
}
