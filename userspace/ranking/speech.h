/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trial printed, beside what the program prints when it is idle or succeeds. */
#ifndef RANKING_SPEECH_H
#define RANKING_SPEECH_H

#include "ranking/scene.h"
#include "strategy/candidate.h"

extern const struct text no_text;

/* Whether nothing is missing that anybody does not watch for: no filter's record, that is. */
bool may_be_dropped(const struct outcome *outcome, const struct scene *scene);
bool is_silent(const struct candidate *candidate, const struct scene *scene);
bool complains(const struct outcome *outcome, const struct outcome *other);
/* The same, there or in a log. */
bool logs_more(const struct outcome *outcome, const struct outcome *other);
/* Whether one of its lines begins as the answer of @other does. */
bool repeats_answer(const struct outcome *outcome, const struct outcome *other,
		    const struct scene *scene);
bool echoes_success(const struct outcome *outcome, const struct scene *scene);
/* Whether it prints the first lines of a success, such as a heading, and leaves out the rest. */
bool stops_short(const struct outcome *outcome, const struct scene *scene);
/* Whether our message is on a full screen, whose later output depends on what it shows already. */
bool paints_error(const struct outcome *outcome);
bool changes_prompt(const struct outcome *outcome, const struct scene *scene);
/* Whether a trial goes on to print something, or to start a process. */
bool does_more(const struct outcome *outcome, const struct scene *scene);
/* A function that takes a text and returns may as well have made a string of it. */
bool passes_for_result(const struct candidate *candidate, const struct scene *scene);
/* Whether standard error has results too, and @outcome puts no fewer there than going on does. */
bool answers_on_errors(const struct outcome *outcome, const struct scene *scene);

#endif
