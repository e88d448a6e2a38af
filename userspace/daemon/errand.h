/* SPDX-License-Identifier: GPL-2.0-only */
/* What a rule asks for after a recovery. Each runs on a thread of its own, and logs its failure. */
#ifndef DAEMON_ERRAND_H
#define DAEMON_ERRAND_H

#include "daemon/patient.h"
#include "policy/settings.h"

void errand_command(const char *command, const char *json);

/* Restarts the unit of @subject after the grace period, unless the process has ended by then. */
void errand_restart(struct patient *patient, const struct subject *subject,
		    const struct settings *settings);

#endif
