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

/*
 * Has @task freeze before it dequeues the signal. This is safe in any context in which the module
 * is pinned. If it fails, the signal simply takes its course.
 */
void freeze_request(struct task_struct *task, const struct fault *fault);

#endif
