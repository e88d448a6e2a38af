/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kinds of value that settings and options take. Letter case and the spaces around a word mean
 * nothing. A parser that fails leaves its result alone, writes the cause to @error
 * (VALUE_MAX_ERROR bytes) and returns -EINVAL.
 */
#ifndef BASE_VALUE_H
#define BASE_VALUE_H

#include <stddef.h>
#include <stdint.h>

#include "base/terms.h"

enum {
	VALUE_MAX_ARGUMENTS = 64,
	VALUE_MAX_COMMAND = 512,
	VALUE_MAX_ERROR = 400,
};

/* A command's words. @argv points into @text and ends with NULL. */
struct words {
	char *argv[VALUE_MAX_ARGUMENTS + 1];
	char text[VALUE_MAX_COMMAND];
};

int value_refuse(char *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Cuts the white space from both ends of @text. Returns its new start. */
char *value_trim(char *text);

/* The index of the name that takes the fewest edits to reach from @word. */
int value_nearest(const char *word, const char *const names[], int count);

/* Returns the index of @text among @names. */
int value_choice(const char *text, const char *const names[], int count, char *error);

/* Some of @names, or "all", or "default" for @defaults, between commas or spaces. */
int value_set(const char *text, const char *const names[], int count, unsigned int defaults,
	      unsigned int *set, char *error);

int value_number(const char *text, unsigned int least, unsigned int *number, char *error);

/* "250ms", "1.5s", "2min", "1h", "7d". A bare number is refused: its unit would be a guess. */
int value_duration(const char *text, uint64_t most_ms, uint64_t *ms, char *error);

/* Splits at white space outside single or double quotes. Nothing is expanded. */
int value_words(const char *text, struct words *words, char *error);

#endif
