/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The budgets, kept under /run so that a restart of the daemon does not refill them. Their times
 * and pids mean nothing in another boot.
 */
#ifndef DAEMON_LEDGER_H
#define DAEMON_LEDGER_H

/* Before the first incident. */
void ledger_load(void);
/* After each recovery. It takes the daemon's lock. */
void ledger_save(void);

#endif
