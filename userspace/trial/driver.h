/* SPDX-License-Identifier: GPL-2.0-only */
/* The loop that keeps an instance running within its budget, for each kind of trial. */
#ifndef TRIAL_DRIVER_H
#define TRIAL_DRIVER_H

#include <signal.h>
#include <time.h>

#include "trial/counter.h"
#include "trial/sandbox.h"
#include "trial/trial.h"

struct driver {
	struct sandbox sandbox;
	struct trials *trials;
	clockid_t clock; /* of the instance's CPU time */
	uint64_t began_ns, turn_began_ns;
	struct tally tally;
	uint64_t glance_ns; /* the budget from now on, if not 0 */
	bool stopping; /* we have sent the SIGSTOP that is to come */
	struct sigaction old_alarm;
};

/* Returns false, with the outcome set, if there is no instance. Call driver_deinit() anyway. */
bool driver_init(struct driver *driver, struct trials *trials, struct outcome *outcome);
void driver_deinit(struct driver *driver);

/*
 * Runs until a system call, which is not yet answered, or a fault; with @step, for one
 * instruction at most, which is reported as SIGTRAP. STOP_GONE means that the trial has ended.
 */
struct stop driver_run(struct driver *driver, bool step, int signal);
/* Answers a STOP_SYSCALL, and ends the trial at a STOP_SIGNAL. */
void driver_handle(struct driver *driver, const struct stop *stop);
/* Does both until the trial has ended. */
void driver_run_on(struct driver *driver);
/* Cuts what is left of the trial down to a hundredth of the deadline. */
void driver_glance(struct driver *driver);

static inline bool driver_ended(const struct driver *driver)
{
	return driver->sandbox.outcome->ending != ENDING_UNTRIED;
}

/* The call that a STOP_SYSCALL is for. */
static inline long driver_call(const struct driver *driver)
{
	struct system_call call;

	arch.syscall_get(&driver->sandbox.instance.regs, &call);
	return call.number;
}

#endif
