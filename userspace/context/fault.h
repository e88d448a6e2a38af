/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CONTEXT_FAULT_H
#define CONTEXT_FAULT_H

#include "context/context.h"

/*
 * Sets the context's fault, message and recursion. Returns why no policy may recover this fault,
 * or NULL.
 */
const char *fault_classify(struct context *context);

#endif
