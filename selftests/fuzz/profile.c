// SPDX-License-Identifier: GPL-2.0-only
/* A runtime profile. */
#include <assert.h>

#include "strategy/profile.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	char error[PROFILE_MAX_ERROR];
	struct profile profile = { 0 };

	if (profile_parse(&profile, data, size, error))
		return 0;
	assert(*profile.symbol);
	for (unsigned int i = 0; i < profile.way_count; i++)
		assert(profile.ways[i].call_count - 1 < PLAN_MAX_STEPS);
	return 0;
}
