// SPDX-License-Identifier: GPL-2.0-only
#include "engine/engine.h"

#include <string.h>

void engine_init(void)
{
}

void engine_run(struct incident *in, const struct engine_settings *settings,
		const struct engine_hooks *hooks, struct report *report)
{
	memset(report, 0, sizeof(*report));
	report->hung_up = -1;
	strncpy(report->reason, in->veto ?: "no strategy has a way out",
		sizeof(report->reason) - 1);
	in->ops->release(in);
}
