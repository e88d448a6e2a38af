/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial never sleeps. Its clocks are put forward instead, so that what is due then happens. */
#ifndef TRIAL_CLOCKS_H
#define TRIAL_CLOCKS_H

struct sandbox;

/* Puts them at least @ahead_ms before the real ones. */
void clocks_put_forward(struct sandbox *sandbox, long ahead_ms);

#endif
