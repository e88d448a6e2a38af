/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a report that take time, and can wait until the task has been let go. */
#ifndef ENGINE_EXPLAIN_H
#define ENGINE_EXPLAIN_H

#include "engine/search.h"

void explain_frames(struct context *context, struct report *report);
void explain_candidates(struct search *search, struct report *report);
/* Why a search came to nothing. */
const char *explain_failure(const struct search *search);
/* Lists the pages that a small core should hold. */
void explain_pages(struct context *context, struct report *report);

#endif
