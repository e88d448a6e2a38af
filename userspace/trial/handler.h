/* SPDX-License-Identifier: GPL-2.0-only */
/* Trials of the program's own signal handler. */
#ifndef TRIAL_HANDLER_H
#define TRIAL_HANDLER_H

#include "trial/trial.h"

/* What becomes of a fault that is delivered to the program's handler. */
enum handling {
	HANDLING_REPAIRS, /* or may: nothing showed otherwise */
	HANDLING_DIES,
};

/* Sets the incident's repairer, if its handler proves to be one. */
enum handling trial_handler(struct trials *trials);

/* Whether the next instruction of @thread faults, and then how. */
bool trial_faults(struct trials *trials, const struct thread *thread, siginfo_t *fault);

/* Whether the incident's repairer is gone because it gave up on this fault. */
bool trial_lost_handler(struct trials *trials);
/* The function that the program handles @signal with, or 0. */
uint64_t trial_find_handler(struct trials *trials, int signal);

#endif
