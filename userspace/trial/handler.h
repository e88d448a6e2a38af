/* SPDX-License-Identifier: GPL-2.0-only */
/* Trials of the program's own signal handler. */
#ifndef TRIAL_HANDLER_H
#define TRIAL_HANDLER_H

#include "trial/trial.h"

/* Whether the incident's repairer is gone because it gave up on this fault. */
bool trial_lost_handler(struct trials *trials);

#endif
