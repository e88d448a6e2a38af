/* SPDX-License-Identifier: GPL-2.0-only */
/* Which pages of a frozen task go into its small core. */
#ifndef RECORD_EXCERPT_H
#define RECORD_EXCERPT_H

#include "record/core.h"

struct excerpt {
	struct incident *in;
	const struct subject *subject;
	struct mapping *mappings;
	int mapping_count;
	unsigned int count, limit;
	uint64_t pages[CORE_MAX_PAGES];
};

/* Fills @pages, in address order. Past @limit, the least useful are left out. */
void excerpt_choose(struct excerpt *excerpt, const struct report *report);

/* The first mapping that ends above @address, or NULL. */
struct mapping *excerpt_mapping(const struct excerpt *excerpt, uint64_t address);

#endif
