/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_REQUEST_H
#define _REPRIEVE_REQUEST_H

#include "freeze.h"

/*
 * Has @task freeze before it dequeues the signal. The module must be pinned, and @task's siglock
 * held. If this fails, the signal simply takes its course.
 */
void request_freeze(struct task_struct *task, const struct fault *fault);

/* Lets go of the threads whose signal is still masked. No request may be made meanwhile. */
void requests_withdraw(void);

#endif
