/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_FREEZE_H
#define _REPRIEVE_FREEZE_H

#include "forced.h"

struct fault {
	int signo, code;
	unsigned long address;
	struct disposition lost;
	unsigned int deadline_ms, max_pages;
};

/* Returns when the signal has been removed, or is to take its course. */
void freeze_current(const struct fault *fault);

#endif
