/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POLICY_COUNTER_H
#define POLICY_COUNTER_H

#include <stdint.h>
#include <sys/types.h>

/* Opens a disabled counter of the instructions of @pid in user mode, or fails with -errno. */
int counter_open(pid_t pid, uint64_t period);

#endif
