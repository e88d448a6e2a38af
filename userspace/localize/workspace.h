/* SPDX-License-Identifier: GPL-2.0-only */
/* The folder that holds the variants and their traces. */
#ifndef LOCALIZE_WORKSPACE_H
#define LOCALIZE_WORKSPACE_H

#include <signal.h>

/*
 * Makes the folder @keep, or with NULL a temporary one that is removed at exit, and returns its
 * real path. From here on the signals that would end the program stay pending until that removal,
 * so whoever waits must wait for them too, and exit.
 */
const char *workspace_open(const char *keep);

/* Those signals, and SIGCHLD. */
sigset_t workspace_signals(void);

#endif
