/* SPDX-License-Identifier: GPL-2.0-only */
/* What grade_candidate() hands a candidate to, once it has no flaw. Private to this folder. */
#ifndef RANKING_JUDGES_H
#define RANKING_JUDGES_H

#include "ranking/grade.h"

static inline struct judgement rejected(const char *reason)
{
	return (struct judgement){ GRADE_REJECTED, reason };
}

static inline struct judgement guessed(const char *reason)
{
	return (struct judgement){ GRADE_GUESSED, reason };
}

static inline struct judgement dropped(const char *reason)
{
	return (struct judgement){ GRADE_DROPPED, reason };
}

static inline struct judgement reported(const char *reason)
{
	return (struct judgement){ GRADE_REPORTED, reason };
}

static inline struct judgement wanting(enum want want)
{
	return (struct judgement){ GRADE_GUESSED, "it was passed over before all was known of it",
				   want };
}

#define EXITS_IN_VAIN "it exits, which saves nothing and loses the core"

struct judgement grade_raise(const struct candidate *candidate, const struct scene *scene);
struct judgement grade_drop(const struct candidate *candidate, const struct scene *scene);
struct judgement grade_return(const struct candidate *candidate, const struct scene *scene);
/* Unless the client is sent our message, or the runtime's own error, it is hung up on. */
struct judgement for_client(const struct candidate *candidate, const struct scene *scene,
			    struct judgement judgement);

#endif
