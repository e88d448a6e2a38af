/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts an instance's instructions: by the hardware where that can be had, or by single steps. */
#ifndef TRIAL_COUNTER_H
#define TRIAL_COUNTER_H

#include "trial/instance.h"
#include "trial/trial.h"

struct tally {
	struct trials *trials;
	int perf; /* a descriptor, or -1 */
	uint64_t count;
};

/* Opens a disabled counter that overflows at @period, or fails as perf_event_open() does. */
int counter_open(pid_t instance, uint64_t period);

/*
 * Counts nothing unless @trials has @max_steps. The hardware has @instance stopped by SIGSTOP at
 * that many instructions, or some time later. If it fails the trials, it sets their @miscounted.
 */
void tally_init(struct tally *tally, struct trials *trials, pid_t instance);
void tally_deinit(struct tally *tally);

/* Whether the instance has to be stopped after each instruction. */
static inline bool tally_steps(const struct tally *tally)
{
	return tally->trials->counter == COUNTER_STEPS;
}

/* Around each run of the program's own code, so that the calls which we inject do not count. */
void tally_start(struct tally *tally);
void tally_stop(struct tally *tally, const struct stop *stop);

#endif
