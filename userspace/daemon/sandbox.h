/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DAEMON_SANDBOX_H
#define DAEMON_SANDBOX_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * A worker's uid is this plus its pid, so it shares it with nobody who could signal or trace it,
 * nor it them. The range lies above systemd's for containers, and below 2^31.
 */
#define SANDBOX_FIRST_UID 2000000000U
#define SANDBOX_UIDS (1U << 22) /* PID_MAX_LIMIT */

static inline bool sandbox_owns(uid_t uid)
{
	return uid - SANDBOX_FIRST_UID < SANDBOX_UIDS;
}

/*
 * Leaves root with its own uid, no file system but /proc, limits and a seccomp filter. Exits with
 * a message if any of that fails.
 */
void sandbox_enter(void);

#endif
