// SPDX-License-Identifier: GPL-2.0-only
#include "context/scanner.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_BUFFER = 16 << 10, /* YY_BUF_SIZE */
	MALLOC_ALIGN = 16,
	REACH = 256, /* bytes, from its cursor to its count of characters */
};

struct finder {
	struct program *program;
	uint64_t cursor; /* the NUL */
	uint32_t size; /* of the text */
	uint64_t held;
	uint32_t letter;
};

static bool holds_letter(struct finder *finder, uint64_t address)
{
	finder->letter = (uint32_t)program_word(finder->program, address);
	if (finder->letter < 0x80 && (isprint(finder->letter) || isspace(finder->letter)))
		finder->held = address;
	return finder->held;
}

/* In globals and in a reentrant scanner, yy_n_chars is near yy_c_buf_p and next to yy_hold_char. */
static bool check_variables(struct finder *finder, uint64_t cursor)
{
	for (uint64_t at = cursor - REACH; at <= cursor + REACH; at += sizeof(int)) {
		uint32_t count = program_word(finder->program, at);

		if (count == finder->size && (holds_letter(finder, at - sizeof(int)) ||
					      holds_letter(finder, at + sizeof(int))))
			return true;
	}
	return false;
}

static bool find_variables(void *data, uint64_t at, const char *bytes, size_t size)
{
	struct finder *finder = data;

	for (size_t i = 0; i + sizeof(finder->cursor) <= size; i += sizeof(finder->cursor))
		if (!memcmp(bytes + i, &finder->cursor, sizeof(finder->cursor)) &&
		    check_variables(finder, at + i))
			return false;
	return true;
}

struct own_input scanner_narrow(struct context *context, struct own_input buffer)
{
	struct incident *in = context->incident;
	struct finder finder = { &context->program };
	char text[MAX_BUFFER + 2] = "", *cursor, *end, *next;

	in->ops->read(in, buffer.address, text, MIN(buffer.size, MAX_BUFFER));
	cursor = text + strlen(text);
	end = cursor + 1 + strlen(cursor + 1);
	if (cursor == text || end == cursor + 1)
		return buffer;
	finder.cursor = buffer.address + (cursor - text);
	/* The last token is moved to the buffer's start, and the next read goes behind it. */
	finder.size = end - text + buffer.address % MALLOC_ALIGN;
	program_scan_data(finder.program, find_variables, &finder);
	if (!finder.held)
		return buffer;
	*cursor = finder.letter;
	next = cursor[-1] == '\n' ? cursor : strchrnul(cursor, '\n') + 1;
	return (struct own_input){ buffer.address + (next - text), MAX(end - next, 0), true,
				   next == cursor ? finder.held : 0 };
}
