/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_MIRROR_H
#define _REPRIEVE_MIRROR_H

struct incident;

/*
 * Makes the current address space a private, copy-on-write view of the task's, and sets
 * RLIMIT_STACK so that the stack ends where the task's would.
 */
int mirror_map(struct incident *in);

#endif
