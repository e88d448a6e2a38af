/* SPDX-License-Identifier: GPL-2.0-only */
/* A script that reads itself is opened once for each turn, and frames that are discarded close none. */
#ifndef CONTEXT_HOARD_H
#define CONTEXT_HOARD_H

#include "context/context.h"

/* The highest descriptors, which all read the same few files. */
struct hoard {
	int low, high; /* @high is 0 if there is none */
	uint64_t list, next_stream; /* the head of stdio's list, and what it is without them */
};

/* Whether there is about a descriptor for each turn of the recursion. */
bool hoard_is_likely(struct context *context);
/* Looks at each. The lowest few are left out, as frames outside the recursion may own them. */
struct hoard hoard_find(struct context *context);

#endif
