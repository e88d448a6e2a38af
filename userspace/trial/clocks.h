/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial never sleeps. Its clocks are put forward instead, so that what is due then happens. */
#ifndef TRIAL_CLOCKS_H
#define TRIAL_CLOCKS_H

#include <stdbool.h>

struct sandbox;

/* Puts them at least @ahead_ms before the real ones. */
void clocks_put_forward(struct sandbox *sandbox, long ahead_ms);
/* Has each timerfd that is running expire. Returns false if there is none. */
bool clocks_ring(struct sandbox *sandbox);

#endif
