/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_FORCED_H
#define _REPRIEVE_FORCED_H

#include <linux/signal.h>

/* What the kernel overwrote in order to force a signal on a task. */
struct disposition {
	bool overwritten, blocked;
	bool fatal; /* the kernel has given up on a signal frame, or on an exec */
	__sighandler_t handler;
};

/* Call it for each signal that the current task is sent by itself, with interrupts off. */
struct disposition forced_take(int signo);

int forced_init(void);
void forced_exit(void);

#endif
