/* SPDX-License-Identifier: GPL-2.0-only */
/* How much more memory a task's control groups allow before the kernel kills for it. */
#ifndef BACKEND_PTRACE_HEADROOM_H
#define BACKEND_PTRACE_HEADROOM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct headroom {
	uint64_t bytes; /* UINT64_MAX with no limit */
	bool kills_all; /* memory.oom.group: one victim takes the whole group with it */
};

struct headroom headroom_of(pid_t tid);

#endif
