/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial is of one operation, so it must not run the commands that have been read ahead. */
#ifndef TRIAL_HIDING_H
#define TRIAL_HIDING_H

#include "trial/driver.h"

void hide_later_input(struct driver *driver);

#endif
