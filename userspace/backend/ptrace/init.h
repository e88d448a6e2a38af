/* SPDX-License-Identifier: GPL-2.0-only */
/* The duties of a container's pid 1, which adopts every orphan and so would adopt the tracer. */
#ifndef BACKEND_PTRACE_INIT_H
#define BACKEND_PTRACE_INIT_H

/*
 * Returns 0 in a new child, or a negative errno. The caller never returns: it passes signals on to
 * the child, reaps orphans, and exits with the child's status, or 128 and its signal.
 */
int init_stay_behind(void);

#endif
