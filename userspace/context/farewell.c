// SPDX-License-Identifier: GPL-2.0-only
#include "context/farewell.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "context/libc.h"

enum {
	CHUNK = 64 << 10,
	MAX_SCANNED = 32 << 20,
	MAX_PER_MAPPING = 16 << 20,
};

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

/* Chunks overlap by a line, which belongs to the one that it begins in. */
static void scan_chunk(struct incident *in, uint64_t at, uint64_t end, struct farewells *found)
{
	char bytes[CHUNK + FAREWELL_MAX_SIZE];
	ssize_t size = MAX(in->ops->read(in, at, bytes, MIN(end - at, sizeof(bytes))), 0);
	const char *line = bytes, *last = bytes + MIN(size, CHUNK), *line_end;

	while (found->count < FAREWELLS_MAX && (line = memchr(line, '\n', last - line))) {
		line++;
		line_end = memchr(line, '\n', MIN(bytes + size - line, FAREWELL_MAX_SIZE));
		if (!line_end || !is_farewell(line, line_end - line))
			continue;
		found->all[found->count].address = at + (line - bytes);
		found->all[found->count++].size = line_end - line;
	}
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
	const struct program *program = &context->program;
	struct farewells found = { .count = 0 };
	uint64_t left = reads_script(context) ? MAX_SCANNED : 0;

	for (unsigned int i = 0; i < program->mapping_count && left; i++) {
		const struct mapping *mapping = &program->mappings[i];
		uint64_t size = MIN(MIN(mapping->end - mapping->start, MAX_PER_MAPPING), left);

		if (!program_is_data(program, mapping->start))
			continue;
		for (uint64_t at = mapping->start; at < mapping->start + size; at += CHUNK)
			scan_chunk(context->incident, at, mapping->end, &found);
		left -= size;
	}
	return found;
}
