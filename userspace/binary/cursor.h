/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way in which our parsers read a file's bytes. A read past the end yields zero and sets
 * @failed, so a parser may check once, when it has read a whole record.
 */
#ifndef BINARY_CURSOR_H
#define BINARY_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const unsigned char *at;
	size_t left;
	uint64_t address; /* of @at, as the file has it */
	bool failed;
};

void cursor_skip(struct cursor *cursor, uint64_t size);
/* Splits off the next @size bytes. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);
uint64_t cursor_unsigned(struct cursor *cursor, size_t size);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
const char *cursor_string(struct cursor *cursor);
/* A value in one of the DW_EH_PE_* encodings. An indirect one is not followed. */
uint64_t cursor_encoded(struct cursor *cursor, uint8_t encoding);

#endif
