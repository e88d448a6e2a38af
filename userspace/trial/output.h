/* SPDX-License-Identifier: GPL-2.0-only */
/* What a trial's output claims. No word is given a meaning: only its shape counts, and other trials'. */
#ifndef TRIAL_OUTPUT_H
#define TRIAL_OUTPUT_H

#include "trial/outcome.h"

/* Whether it ends in a line that is not blank and not finished. */
bool output_has_prompt(const struct text *text);
/* Whether it moves the cursor to a row and a column, as a program that fills the screen does. */
bool output_paints(const struct text *text);
/* Whether either of a trial's streams does. */
bool output_prompts(const struct outcome *outcome);
/* Whether it is a prompt or nothing. */
bool output_only_prompts(const struct text *text);
/* Whether a blank line brings the prompt that it ended with, or it has none. */
bool output_keeps_prompt(const struct outcome *outcome);
/* Whether that prompt has bytes that are no text, and the blank line's has none. */
bool output_garbles_prompt(const struct outcome *outcome);
/* Whether @b ends with the prompt that @a does. */
bool output_shares_prompt(const struct outcome *a, const struct outcome *b);
/* Whether finished lines come before the prompt. */
bool output_prompt_follows(const struct text *text);
/*
 * Whether @text is no more than the prompt of @idle, which is what the program prints with the
 * whole operation left out. Lines that hold @message, unless that is NULL, do not count.
 */
bool output_is_silent(const struct text *text, const struct text *idle, const char *message);
/* Whether a line of @text begins with the word that @success begins with. */
bool output_overlaps(const struct text *text, const struct text *success, const struct text *idle);
bool output_holds(const struct text *text, const char *message);
/* Whether its last, unfinished line does. */
bool output_prompt_holds(const struct text *text, const char *message);
/* Whether @text is @end, with something ahead of it. */
bool output_extends(const struct text *text, const struct text *end);
/* Whether the finished lines of @start are the first of those of @text, and not all. */
bool output_begins(const struct text *text, const struct text *start);
/* Whether @text has @message behind a word, as errors have and bare values have not. */
bool output_labels(const struct text *text, const char *message);
/* Whether the line with @message begins with the word that @success does, as a result would. */
bool output_embeds(const struct text *text, const struct text *success, const char *message);
/* Whether they read the same, but for numbers and spacing. */
bool output_same(const struct text *a, const struct text *b);
/* Whether it has more than one word. */
bool output_is_sentence(const struct text *text);
/* Whether all that is ahead of its prompt is one word. */
bool output_is_word(const struct text *text);
/* Whether it has finished lines, and each has several. */
bool output_is_prose(const struct text *text);
/* How many finished lines it has that are not blank. */
unsigned int output_lines(const struct text *text);
/* Its length without blanks and terminal controls. */
size_t output_weight(const struct text *text);

/* Sets @rest to @text, less the lines that @other begins with too. */
void output_without_start(const struct text *text, const struct text *other, struct text *rest);

/* Whether @tail is the end of @text, and lacks a word of it. Its own first word may be any. */
bool output_is_tail(const struct text *text, const struct text *tail);
/* Whether the last finished line of @tail is the end of that of @text. */
bool output_ends_alike(const struct text *text, const struct text *tail);

#endif
