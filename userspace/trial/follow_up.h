/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TRIAL_FOLLOW_UP_H
#define TRIAL_FOLLOW_UP_H

#include "trial/driver.h"

/* Both, as a terminal would show them: a prompt comes last, on whichever stream it is. */
void merge_streams(const struct outcome *from, struct text *to);

/* Gives more input to a trial that waits for a command, and adds to @outcome what that shows. */
void follow_up(struct driver *driver, struct outcome *outcome);

#endif
