// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/candidate.h"

struct candidate *candidates_add(struct candidates *list, struct context *context,
				 const struct candidate *candidate)
{
	struct candidate *copy;

	if (list->count == CANDIDATES_MAX)
		return NULL;
	copy = program_alloc(&context->program, sizeof(*copy));
	*copy = *candidate;
	list->all[list->count++] = copy;
	return copy;
}
