/* SPDX-License-Identifier: GPL-2.0-only */
/* The main thread's part in an incident: the rules, and whether there is room to hear it. */
#ifndef DAEMON_INTAKE_H
#define DAEMON_INTAKE_H

void intake_incidents(void);
void intake_events(void);

/* Returns how many incidents are being heard. */
unsigned int intake_pending(void);

#endif
