/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that a crashed program chose, made fit for a terminal, a log or a JSON reader. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum {
	TEXT_MAX = 1024
};

/*
 * Copies @text to @out as one line of valid UTF-8. Bytes that are no character, or that would move
 * the cursor or reorder the line, become \xNN. What does not fit in @size (at least 8) becomes
 * "...". Escaping twice changes nothing more. Returns @out.
 */
char *text_escape(char *out, size_t size, const char *text);

/* The same, into a buffer that lasts to the end of the enclosing block. */
#define TEXT(text) text_escape((char[TEXT_MAX]){ 0 }, TEXT_MAX, text)

/* Whether it has nothing to escape. */
bool text_is_safe(const char *text);

struct json_object;

/*
 * Serialises @value, which owns the result, with json-c's @flags. A JSON reader gets its strings
 * back as they were, and they are as safe to print as TEXT(). JSON cannot hold a byte that is no
 * character: that becomes U+FFFD.
 */
const char *text_serialize(struct json_object *value, int flags);

#endif
