/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of the default ranking's search, in their order. Each may set a better choice. */
#ifndef ENGINE_STAGES_H
#define ENGINE_STAGES_H

#include "engine/search.h"

typedef void stage_fn(struct search *search);

stage_fn try_profiles, try_near_errors, try_far_errors, judge_unheard, try_silent_raisers,
	try_returns, try_line_restarts, try_far_errors_late, try_jumps, try_flagged_returns,
	try_quitters, try_distant_errors, try_interrupts, try_next_round, try_mends,
	try_unclean_returns;

/* Whether nothing that is left could win, or time is up. */
bool search_is_over(const struct search *search);

#endif
