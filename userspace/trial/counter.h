/* SPDX-License-Identifier: GPL-2.0-only */
/* The hardware's count of an instance's instructions. */
#ifndef TRIAL_COUNTER_H
#define TRIAL_COUNTER_H

#include "engine/engine.h"

/* Opens a disabled counter, or fails as perf_event_open() does. */
int counter_open(pid_t instance, uint64_t period);

/*
 * Starts counting, and has @instance stopped by SIGSTOP at or soon after @period instructions,
 * unless that is 0. Returns a descriptor, or -1 where there is no counter to be had.
 */
int counter_start(const struct engine_hooks *hooks, pid_t instance, uint64_t period);
/* Returns false if the counter has not run all along, as when others need the hardware. */
bool counter_read(int counter, uint64_t *count);

#endif
