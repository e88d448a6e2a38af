// SPDX-License-Identifier: GPL-2.0-only
#include "context/calls.h"

#include "code/code.h"

static const char *const allocators[] = {
	"malloc", "free", "calloc", "realloc", "memalign", "posix_memalign", "aligned_alloc", NULL,
};

bool calls_frame_is(struct context *context, unsigned int frame, const char *const *names)
{
	struct program *program = &context->program;
	const struct insn *call;

	if (program_is_named(program, frame_function(program, context_frame(context, frame)),
			     names))
		return true;
	if (frame + 1 == context->stack.count)
		return false;
	call = code_call_before(program, frame_pc(context_frame(context, frame + 1)));
	return call && program_is_named(program, code_target(program, call), names);
}

int calls_on_top(struct context *context, const char *const *names)
{
	int frame = context->first;

	while (frame >= 0 && !calls_frame_is(context, frame, names))
		frame--;
	return frame;
}

int calls_allocator(struct context *context)
{
	return calls_on_top(context, allocators);
}
