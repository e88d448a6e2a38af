// SPDX-License-Identifier: GPL-2.0-only
#include "context/farewell.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "context/libc.h"

static const char *const words[] = { "quit", "exit", "bye", "halt" };

/* It may have punctuation ahead of the word, as in "(exit)" and ":quit", but no indentation. */
static bool is_farewell(const char *line, size_t size)
{
	size_t start = 0;

	for (size_t i = 0; i < size; i++)
		if (!isprint((unsigned char)line[i]) && line[i] != '\r')
			return false;
	while (start < size && ispunct((unsigned char)line[start]))
		start++;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strncasecmp(line + start, words[i], strlen(words[i])) &&
		    !isalpha((unsigned char)line[start + strlen(words[i])]))
			return true;
	return false;
}

/* A line belongs to the chunk that it begins in. */
static bool scan_chunk(void *data, uint64_t at, const char *bytes, size_t size)
{
	const char *line = bytes, *last = bytes + MIN(size, PROGRAM_CHUNK), *line_end;
	struct farewells *found = data;

	while (found->count < FAREWELLS_MAX && (line = memchr(line, '\n', last - line))) {
		line++;
		line_end = memchr(line, '\n', MIN(bytes + size - line, FAREWELL_MAX_SIZE));
		if (!line_end || !is_farewell(line, line_end - line))
			continue;
		found->all[found->count].address = at + (line - bytes);
		found->all[found->count++].size = line_end - line;
	}
	return found->count < FAREWELLS_MAX;
}

static bool reads_script(struct context *context)
{
	const struct descriptor *input = descriptors_get(
		&context->descriptors, descriptors_standard(&context->descriptors, STDIN_FILENO));

	return input && !libc_has_operands(context) &&
	       (input->kind == DESCRIPTOR_PIPE ||
		(input->kind == DESCRIPTOR_FILE && input->offset));
}

struct farewells farewells_find(struct context *context)
{
	struct farewells found = { .count = 0 };

	if (reads_script(context))
		program_scan_data(&context->program, scan_chunk, &found);
	return found;
}
