/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the frames hold, and would have given back. Each holding is a word that trials read when
 * they come to rest: a lock is still held if it has not changed, a depth if it has not halved,
 * and an anchor if it still points into a frame that is gone.
 */
#ifndef CONTEXT_HOLDINGS_H
#define CONTEXT_HOLDINGS_H

#include <stdbool.h>
#include <stdint.h>

enum {
	HOLDINGS_MAX = 64
};

enum holding_kind {
	HOLDING_OWNED, /* a lock that names this thread as its owner*/
	HOLDING_COUNTED, /* a read lock, spin lock or semaphore that is taken, perhaps by another thread */
	HOLDING_TALLY, /* an atomic count: a lock of the program's own making, if going on ends it at 0 */
	HOLDING_ANCHOR, /* a global that points into a frame */
	HOLDING_DEPTH, /* a global that has counted the turns of a runaway recursion */
};

struct holding {
	enum holding_kind kind;
	uint64_t word; /* the address to watch; of a lock, 32 bits count */
	uint32_t value;
	uint64_t lock; /* the argument of @release */
	const char *release; /* a function of the C or C++ library, or NULL if we know of none */
	bool in_call; /* the C library takes it within the call that faulted */
	unsigned int frame; /* that an anchor points into */
};

struct holdings {
	struct holding all[HOLDINGS_MAX];
	unsigned int count;
};

struct context;

void holdings_find(struct context *context);

#endif
