/* SPDX-License-Identifier: GPL-2.0-only */
/* A stack overflow: where its recursion lies, and which calls of the runtime it has cut short. */
#ifndef CONTEXT_OVERFLOW_H
#define CONTEXT_OVERFLOW_H

#include "context/context.h"

bool overflow_is_fault(struct context *context);
/* Sets the context's @recursion, @turns, @finishes and @fails. */
void overflow_examine(struct context *context);

#endif
