/* SPDX-License-Identifier: GPL-2.0-only */
/* What disqualifies a candidate, whatever it reports. Each text is the reason, or NULL for none. */
#ifndef RANKING_FLAWS_H
#define RANKING_FLAWS_H

#include "ranking/scene.h"
#include "strategy/candidate.h"

#define LEAVES_POINTER "it leaves a pointer into a frame that is gone"

bool left_frames(const struct candidate *candidate, const struct scene *scene);
/* Our message has come out, or a profile vouches that the error is in the runtime's hands. */
bool is_heard(const struct candidate *candidate, const struct scene *scene);
bool takes_blank_line(const struct outcome *outcome);
/* Where a blank line brings only a prompt when the operation goes on, it must bring just that now. */
bool is_ready(const struct outcome *outcome, const struct scene *scene);
bool may_store(const struct candidate *candidate, const struct scene *scene);
/* Whether nobody could tell them apart: not @client, nor a reader of the logs. */
bool same_end(const struct outcome *a, const struct outcome *b, int client);
/* Whether a trial with some last touch ends as well as the one without. */
bool ends_alike(const struct outcome *before, const struct outcome *after,
		const struct scene *scene);

const char *flaw_of(const struct candidate *candidate, const struct scene *scene);
const char *locked_file(const struct outcome *outcome, const struct scene *scene);
/* Those that point into the frames which it discards, and that another trial takes up. */
uint64_t dangling_anchors(const struct candidate *candidate, const struct scene *scene);
uint64_t signals_left_blocked(const struct outcome *outcome, const struct scene *scene);
/* A trial that discards less has run more of the clean-up, and shows what this one leaves undone. */
const char *skipped_cleanup(const struct candidate *candidate, const struct scene *scene);
const char *half_done(const struct candidate *candidate, const struct scene *scene);

#endif
