/* SPDX-License-Identifier: GPL-2.0-only */
/* One `reprieve run`: its options, and what its tracer keeps between incidents. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/notice.h"
#include "policy/settings.h"

struct run {
	struct settings settings;
	struct notices notices;
};

/* Takes each incident through the policy, the engine, the notice and the record. */
struct tracer_client run_client(struct run *run);

#endif
