/* SPDX-License-Identifier: GPL-2.0-only */
/* Which calls of the runtime are under way. Each list of names ends with NULL. */
#ifndef CONTEXT_CALLS_H
#define CONTEXT_CALLS_H

#include "context/context.h"

/* Whether @frame is of one of @names, or was called as one: a function may end in a tail call. */
bool calls_frame_is(struct context *context, unsigned int frame, const char *const *names);
/* The outermost of the runtime's frames on top of the stack that is of @names, or -1. */
int calls_on_top(struct context *context, const char *const *names);
/* The same, for malloc() and its kin. */
int calls_allocator(struct context *context);

#endif
