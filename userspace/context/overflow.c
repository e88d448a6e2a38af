// SPDX-License-Identifier: GPL-2.0-only
#include "context/overflow.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "context/calls.h"

enum {
	STACK_REACH = 64 << 10,
	MIN_REPEATS = 4,
	TURN_SAMPLE = 160, /* frames */
};

/* Each fails if its callee returns 1, and has then let go of any lock that it took. */
static const char *const matchers[] = {
	"regcomp", "regexec", "re_compile_pattern", "re_search", "re_match", "fnmatch", NULL,
};

bool overflow_is_fault(struct context *context)
{
	const struct mapping *there = program_mapping(&context->program, context->address);
	uint64_t sp = regs_sp(&context->thread.regs);

	return context->address + arch.red_zone + arch.push_reach >= sp &&
	       context->address < sp + STACK_REACH && !(there && there->prot & PROT_WRITE);
}

/*
 * The frames in the middle are not kept. Those that follow the gap are of the recursion, whatever
 * else repeats further in or further out, as an interpreter's frames do.
 */
static unsigned int find_outermost_turn(const struct stack *stack)
{
	unsigned int gap = stack->depth > stack->count ? STACK_MAX_FRAMES / 2 : 0, outermost = 0;
	unsigned int sampled = gap ? gap + TURN_SAMPLE : stack->count;
	struct table counts = { 0 };

	for (unsigned int i = gap; i < stack->count; i++) {
		uint64_t *count = table_slot(&counts, frame_pc(&stack->frames[i]));

		*count += i < sampled;
		if (*count >= MIN_REPEATS)
			outermost = i;
	}
	table_deinit(&counts);
	return outermost;
}

/* The turns are reckoned from the period at the top. */
static void find_recursion(struct context *context)
{
	const struct stack *stack = &context->stack;
	unsigned int last = MIN(stack->count, STACK_MAX_FRAMES / 2) - 1, period = 1;

	context->recursion = find_outermost_turn(stack);
	for (unsigned int i = last; i > last / 2 && period < last / 4; i--) {
		if (frame_pc(&stack->frames[i]) != frame_pc(&stack->frames[i - period])) {
			period++;
			i = last + 1;
		}
	}
	context->turns = context->recursion ? stack->frames[context->recursion].depth / period : 0;
}

void overflow_examine(struct context *context)
{
	find_recursion(context);
	if (!context_runtime_recurses(context)) {
		context->finishes = context->first;
	} else if (calls_frame_is(context, context->first - 1, matchers)) {
		int allocator = calls_allocator(context);

		context->finishes = allocator < (int)context->recursion ? allocator + 1 : 0;
		context->fails = context->first;
	}
}
