/* SPDX-License-Identifier: GPL-2.0-only */
/* The rule of Gu et al., "Automatic Runtime Recovery via Error Handler Synthesis" (ASE 2016). */
#ifndef RANKING_PAPER_H
#define RANKING_PAPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum paper_ending {
	PAPER_NO_ERROR,
	PAPER_TIMEOUT,
	PAPER_UNINTERPRETABLE,
	PAPER_CASCADED,
};

/* The paper's r, d, s and c. */
struct paper_result {
	enum paper_ending ending;
	unsigned int discarded;
	uint64_t steps;
	unsigned int completed;
};

/* The paper's STEPS and FRAMES. */
struct paper_limits {
	unsigned int steps, frames;
};

bool paper_is_benign(const struct paper_result *result, const struct paper_limits *limits);
/* Negative if @a is the better, and 0 for a tie. */
int paper_compare(const struct paper_result *a, const struct paper_result *b,
		  const struct paper_limits *limits);

#endif
