/* SPDX-License-Identifier: GPL-2.0-only */
/* A line that is missing from a log does no harm. One that is missing from a journal does. */
#ifndef TRIAL_LOGS_H
#define TRIAL_LOGS_H

#include "trial/sandbox.h"

/* Whether writing @bytes to @file is only logging. */
bool logs_take(struct sandbox *sandbox, struct file *file, const char *bytes, size_t size);

#endif
