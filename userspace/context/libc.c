// SPDX-License-Identifier: GPL-2.0-only
#include "context/libc.h"

#include <pthread.h>
#include <unistd.h>

#include "code/code.h"
#include "code/state.h"

enum {
	MAX_ACCESSOR = 8, /* instructions */
	MAX_ARGUMENTS = 64,
	MAX_LINE = 64 << 10,
	THREAD_WORDS = 128, /* of the control block, among which is the head of its clean-up list */
	/* From glibc's libio.h. */
	IO_UNBUFFERED = 0x0002,
	IO_LINE_BUF = 0x0200,
};

/* What a function that only adds to the thread pointer returns, or 0. */
static uint64_t evaluate(struct context *context, const char *name, const struct regs *regs)
{
	struct program *program = &context->program;
	uint64_t at = program_libc_symbol(program, name);
	const struct insn *insn;
	struct state state;

	state_init(&state);
	state.thread_pointer = (struct value){ arch.thread_pointer(regs), VALUE_LIVE };
	for (int i = 0; i < MAX_ACCESSOR && (insn = code_at(program, at)); i++, at = insn->next) {
		if (insn->op == OP_RETURN && state.regs[arch.result].kind == VALUE_LIVE)
			return state.regs[arch.result].number;
		if (insn->op >= OP_CALL)
			break;
		state_step(&state, insn, program);
	}
	return 0;
}

uint64_t libc_errno_address(struct context *context)
{
	return evaluate(context, "__errno_location", &context->thread.regs);
}

uint64_t libc_thread(struct context *context, const struct regs *regs)
{
	return evaluate(context, "pthread_self", regs) ?: arch.thread_pointer(regs);
}

uint64_t libc_pointer_guard(struct context *context)
{
	struct program *program = &context->program;

	return program_word(program, arch.pointer_guard ?
					     arch.thread_pointer(&context->thread.regs) +
						     arch.pointer_guard :
					     program_symbol(program, "__pointer_chk_guard"));
}

uint64_t libc_stream(struct context *context, int fd, FILE *stream)
{
	uint64_t address = program_libc_symbol(
		&context->program, fd == STDIN_FILENO ? "_IO_2_1_stdin_" : "_IO_2_1_stdout_");

	return address && program_read(&context->program, address, stream, sizeof(*stream)) ?
		       address :
		       0;
}

/* A stream's lock is a futex, a count, and the owner's control block. */
uint64_t libc_stream_lock(struct context *context, uint64_t stream)
{
	struct program *program = &context->program;
	uint64_t owner = program_word(program, stream + offsetof(FILE, _lock)) + 2 * sizeof(int);

	return program_word(program, owner) == libc_thread(context, &context->thread.regs) ? owner :
											     0;
}

bool libc_flushes_output(struct context *context)
{
	FILE out;

	if (!libc_stream(context, STDOUT_FILENO, &out))
		return false;
	return out._flags & (IO_UNBUFFERED | IO_LINE_BUF) ||
	       (out._IO_buf_base && out._IO_write_ptr == out._IO_write_base);
}

uint64_t libc_open_line(struct context *context)
{
	FILE out;
	uint64_t address = libc_stream(context, STDOUT_FILENO, &out);

	return address && out._flags & IO_LINE_BUF && out._IO_write_ptr > out._IO_write_base ?
		       address :
		       0;
}

/* The loader keeps the address at which the kernel left argc, with argv after it. */
bool libc_has_operands(struct context *context)
{
	struct program *program = &context->program;
	uint64_t argc = program_word(program, program_symbol(program, "__libc_stack_end"));
	uint64_t count = program_word(program, argc);

	for (uint64_t i = 1; i < count && i < MAX_ARGUMENTS; i++) {
		char first = '\0'; /* as it also is once a program has made room for its title */

		program_read(program, program_word(program, argc + (i + 1) * sizeof(argc)), &first,
			     1);
		if (first && first != '-')
			return true;
	}
	return !count;
}

struct read_ahead libc_read_ahead(struct context *context)
{
	struct read_ahead ahead = { 0 };
	FILE in;
	uint64_t address = libc_stream(context, STDIN_FILENO, &in);
	char last = '\n';

	if (!address || in._IO_read_ptr >= in._IO_read_end)
		return ahead;
	ahead.next_slot = address + offsetof(FILE, _IO_read_ptr);
	ahead.end_slot = address + offsetof(FILE, _IO_read_end);
	ahead.next = ahead.line_end = (uint64_t)in._IO_read_ptr;
	if (in._IO_read_ptr > in._IO_read_base)
		program_read(&context->program, ahead.next - 1, &last, 1);
	while (last != '\n' && ahead.line_end < (uint64_t)in._IO_read_end &&
	       ahead.line_end - ahead.next < MAX_LINE &&
	       program_read(&context->program, ahead.line_end, &last, 1))
		ahead.line_end++;
	return ahead;
}

static bool read_cleanup(struct context *context, uint64_t address,
			 struct _pthread_cleanup_buffer *buffer)
{
	return address >= frame_sp(context_frame(context, 0)) &&
	       address < frame_sp(context_frame(context, context->first)) &&
	       program_read(&context->program, address, buffer, sizeof(*buffer)) &&
	       program_role(&context->program, (uint64_t)buffer->__routine) == MODULE_LIBC &&
	       program_is_code(&context->program, (uint64_t)buffer->__routine);
}

/* scanf() pushes this handler for any stream, even a string's, which has no lock. */
static void add_cleanup(struct context *context, uint64_t address,
			const struct _pthread_cleanup_buffer *buffer)
{
	struct program *program = &context->program;

	context->cleanups[context->cleanup_count].buffer = address;
	context->cleanups[context->cleanup_count++].runs =
		(uint64_t)buffer->__routine != program_libc_symbol(program, "funlockfile") ||
		libc_stream_lock(context, (uint64_t)buffer->__arg);
}

void libc_find_cleanups(struct context *context)
{
	struct _pthread_cleanup_buffer buffer;
	uint64_t words[THREAD_WORDS];

	if (!context->first || context_is_raised(context) ||
	    !program_read(&context->program, libc_thread(context, &context->thread.regs), words,
			  sizeof(words)))
		return;
	for (int i = 0; i < THREAD_WORDS && !context->cleanup_count; i++)
		for (uint64_t at = words[i];
		     context->cleanup_count < CLEANUPS_MAX && read_cleanup(context, at, &buffer);
		     at = (uint64_t)buffer.__prev)
			add_cleanup(context, at, &buffer);
}
