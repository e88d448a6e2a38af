// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/paper.h"

bool paper_is_benign(const struct paper_result *result, const struct paper_limits *limits)
{
	switch (result->ending) {
	case PAPER_UNINTERPRETABLE:
		return result->steps > limits->steps;
	case PAPER_CASCADED:
		return result->steps > limits->steps && result->completed > limits->frames;
	default:
		return true;
	}
}

int paper_compare(const struct paper_result *a, const struct paper_result *b,
		  const struct paper_limits *limits)
{
	bool benign = paper_is_benign(a, limits);

	if (benign != paper_is_benign(b, limits))
		return benign ? -1 : 1;
	if (benign && a->discarded != b->discarded)
		return a->discarded < b->discarded ? -1 : 1;
	return (a->steps < b->steps) - (a->steps > b->steps);
}
