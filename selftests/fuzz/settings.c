// SPDX-License-Identifier: GPL-2.0-only
/* A settings file, and then its rules against a process. */
#include <assert.h>
#include <string.h>

#include "policy/rules.h"
#include "record/text.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static const struct subject subject = { .program = "/usr/bin/redis-server",
						.cgroup = "/system.slice/redis.service" };
	char error[RULES_MAX_ERROR], label[RULE_MAX_LABEL];
	struct rules rules = { 0 };
	struct settings settings;

	if (rules_parse(&rules, "file", data, size, error)) {
		const char *safe = TEXT(error);

		assert(!strncmp(safe, "file:", 5) && !strpbrk(safe, "\n\r\033"));
	} else {
		rule_label(rules_resolve(&rules, &subject, &settings, NULL), label);
		assert(settings.engine.deadline_ms - 1 < SETTINGS_MAX_DEADLINE_MS);
		assert(!rules_are_off(&rules) || settings.engine.mode == MODE_OFF);
	}
	rules_free(&rules);
	return 0;
}
