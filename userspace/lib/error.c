// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* stdio is no use here: the thread may have faulted inside it, or be on a small signal stack. */
struct line {
	size_t length;
	char text[512];
};

bool text_copy(char *to, size_t size, const char *text)
{
	if (memccpy(to, text ?: "", '\0', size))
		return true;
	to[size - 1] = '\0';
	return false;
}

static void line_add(struct line *line, const char *text)
{
	while (*text && line->length < sizeof(line->text))
		line->text[line->length++] = *text++;
}

static void line_add_hex(struct line *line, uintptr_t value, int min_digits)
{
	char digits[2 * sizeof(value) + 1] = "", *first = digits + sizeof(digits) - 1;

	for (; value || min_digits > 0; value /= 16, min_digits--)
		*--first = "0123456789abcdef"[value % 16];
	line_add(line, first);
}

/* A name may come from a program's input, and must not drive a terminal or forge a log's line. */
static void line_add_escaped(struct line *line, const char *text)
{
	for (; *text; text++) {
		unsigned char byte = *text;

		if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
			line_add(line, "\\x");
			line_add_hex(line, byte, 2);
		} else {
			line_add(line, (char[]){ *text, '\0' });
		}
	}
}

void error_abort(const struct reprieve_error *error, const char *problem)
{
	struct line line = { 0 };

	line_add(&line, "libreprieve: error \"");
	line_add_escaped(&line, error->name);
	line_add(&line, "\" on object 0x");
	line_add_hex(&line, (uintptr_t)error->object, 1);
	line_add(&line, ": ");
	line_add(&line, problem);
	line_add(&line, "\n");
	(void)!write(STDERR_FILENO, line.text, line.length);
	abort();
}
