// SPDX-License-Identifier: GPL-2.0-only
#include "engine/winners.h"

enum {
	SLOTS = 256
};

/* A site that takes another's slot costs that one a full search, and no more. */
static struct winner winners[SLOTS];

static uint64_t place_of(struct context *context, const struct candidate *candidate)
{
	const struct module *module = program_module(&context->program, candidate->subject);

	return candidate->plan.raises ? candidate->subject - (module ? module->bias : 0) :
					candidate->plan.frame;
}

const struct winner *winners_find(uint64_t site)
{
	return winners[site % SLOTS].site == site ? &winners[site % SLOTS] : NULL;
}

void winners_note(struct context *context, uint64_t site, unsigned int stage,
		  const struct candidate *best)
{
	winners[site % SLOTS] =
		(struct winner){ site, stage, best->plan.raises, place_of(context, best) };
}

bool winner_matches(const struct winner *winner, struct context *context,
		    const struct candidate *candidate)
{
	return winner->raises == candidate->plan.raises &&
	       winner->place == place_of(context, candidate);
}
