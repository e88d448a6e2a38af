/* SPDX-License-Identifier: GPL-2.0-only */
/* What won at each site last time. It only says what to try first: the context may differ. */
#ifndef ENGINE_WINNERS_H
#define ENGINE_WINNERS_H

#include "strategy/candidate.h"

struct winner {
	uint64_t site;
	unsigned int stage;
	bool raises;
	uint64_t place; /* the raiser's address in its file, or the frame that is returned into */
};

const struct winner *winners_find(uint64_t site);
void winners_note(struct context *context, uint64_t site, unsigned int stage,
		  const struct candidate *best);
bool winner_matches(const struct winner *winner, struct context *context,
		    const struct candidate *candidate);

#endif
