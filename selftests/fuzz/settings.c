// SPDX-License-Identifier: GPL-2.0-only
/* The files that operators write: settings, with their rules against a process, and profiles. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "policy/rules.h"
#include "strategy/profile.h"

static void as_settings(const char *data, size_t size)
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
}

static void as_profile(const char *data, size_t size)
{
	char error[PROFILE_MAX_ERROR];
	struct profile profile = { 0 };

	if (profile_parse(&profile, data, size, error))
		return;
	assert(*profile.symbol);
	for (unsigned int i = 0; i < profile.way_count; i++)
		assert(profile.ways[i].call_count - 1 < PLAN_MAX_STEPS);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	as_settings(data, size);
	as_profile(data, size);
	return 0;
}
