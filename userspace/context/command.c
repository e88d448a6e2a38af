// SPDX-License-Identifier: GPL-2.0-only
#include "context/command.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "context/libc.h"

/* A program that has cut its line into words has left something other than @end in the middle. */
static bool read_line(struct program *program, uint64_t address, int end, char *command)
{
	bool blank = true;

	for (size_t i = 0;
	     i < COMMAND_SIZE - 1 && program_read(program, address + i, command + i, 1); i++) {
		unsigned char c = command[i];

		if (c == end) {
			memcpy(command + i, "\n", sizeof("\n"));
			return !blank;
		}
		if (iscntrl(c) && !isspace(c))
			return false;
		blank &= !!isspace(c);
	}
	return false;
}

static uint64_t find_in_stdio(struct context *context)
{
	const struct descriptor *input = descriptors_get(&context->descriptors, STDIN_FILENO);
	uint64_t start, base;
	char before;
	FILE in;

	if (!libc_stream(context, STDIN_FILENO, &in))
		return 0;
	base = (uint64_t)in._IO_read_base;
	/* Another thread may be reading again. A terminal gives one line at a time. */
	if (in._IO_read_ptr <= in._IO_read_base)
		return input && input->kind == DESCRIPTOR_TERMINAL ? base : 0;
	start = (uint64_t)in._IO_read_ptr - 1;
	while (start > base && (uint64_t)in._IO_read_ptr - start <= COMMAND_SIZE &&
	       program_read(&context->program, start - 1, &before, 1) && before != '\n')
		start--;
	return start;
}

bool command_find(struct context *context, uint64_t line_buffer, char command[COMMAND_SIZE])
{
	struct program *program = &context->program;
	uint64_t start = find_in_stdio(context) ?: line_buffer;

	if (start)
		return read_line(program, start, '\n', command);
	start = program_word(program, program_symbol(program, "rl_line_buffer"));
	return start && read_line(program, start, '\0', command);
}
