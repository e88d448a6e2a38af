// SPDX-License-Identifier: GPL-2.0-only
#include "cli/apply.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/module/module.h"
#include "base/text.h"
#include "policy/control.h"
#include "policy/stop.h"
#include "record/field.h"

void apply_need_root(const char *verb)
{
	if (geteuid() && !getenv("REPRIEVE_ROOT"))
		errx(EXIT_FAILURE, "only root may do this: `sudo reprieve %s`; %s", verb,
		     "`reprieve run -- COMMAND` needs no root");
	umask(022);
}

bool apply_reload(void)
{
	json_object *reply;
	int err = control_ask(CONTROL_RELOAD, APPLY_PATIENCE_MS, &reply);

	if (err == -ECONNREFUSED)
		return false;
	if (err)
		errx(EXIT_FAILURE, "reprieved did not answer (%s), so its policy is as it was; %s",
		     strerror(-err), "`reprieve off` works without it");
	if (*field_text(reply, "error"))
		errx(EXIT_FAILURE, "%s; the last good policy stays",
		     TEXT(field_text(reply, "error")));
	json_object_put(reply);
	return true;
}

bool apply_is_due(const json_object *daemon, const struct rules *rules)
{
	return daemon && strtoull(field_text(daemon, "rules_hash"), NULL, 16) != rules_hash(rules);
}

bool apply_is_stopped(void)
{
	return stop_is_set() || module_is_off() > 0;
}
