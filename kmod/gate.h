/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_GATE_H
#define _REPRIEVE_GATE_H

#include <linux/reprieve.h>

struct kernel_siginfo;
struct task_struct;

/* The caller serialises these two. The process that arms the gate is never frozen. */
int gate_arm(const struct reprieve_arm *arm);
void gate_disarm(void);

/* The probe of the signal_generate tracepoint. */
void gate_on_signal(void *unused, int signo, struct kernel_siginfo *info, struct task_struct *task,
		    int group, int result);

#endif
