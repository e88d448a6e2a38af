/* SPDX-License-Identifier: GPL-2.0-only */
/* The emergency stop, as files keep it. It needs neither the settings nor the daemon. */
#ifndef POLICY_STOP_H
#define POLICY_STOP_H

#include <stdbool.h>

#define STOP_REASON "reprieve is switched off"

/* By `reprieve off`, or by the boot option reprieve.off with no `reprieve on` since. */
bool stop_is_set(void);

/*
 * Fails with a negative errno if the change will not outlast this boot. It may hold for now all
 * the same: ask stop_is_set().
 */
int stop_set(bool off);

#endif
