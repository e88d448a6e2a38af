/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TRIAL_FOLLOW_UP_H
#define TRIAL_FOLLOW_UP_H

#include "trial/driver.h"

/* Gives more input to a trial that waits for a command, and adds to @outcome what that shows. */
void follow_up(struct driver *driver, struct outcome *outcome);

#endif
