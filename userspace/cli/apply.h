/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verbs that change the policy have in common. */
#ifndef CLI_APPLY_H
#define CLI_APPLY_H

#include <json-c/json.h>

#include "policy/rules.h"

enum {
	APPLY_PATIENCE_MS = 30000,
	STATUS_PATIENCE_MS = 5000
};

/* Exits unless we may change the system's files. */
void apply_need_root(const char *verb);

/* Has the daemon read the settings. Returns whether there is one, and exits if it did not. */
bool apply_reload(void);

/* Whether the daemon, whose status this is or NULL, has other rules than @rules. */
bool apply_is_due(const json_object *daemon, const struct rules *rules);

/* By the files or in the module. */
bool apply_is_stopped(void);

#endif
