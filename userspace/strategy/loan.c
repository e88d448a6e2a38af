// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/loan.h"

#include <sys/mman.h>

enum {
	LOAN_SIZE = 512 << 10,
	FINISH_SIZE = 128 << 10,
};

static uint64_t gap_below(const struct program *program, const struct mapping *mapping)
{
	return mapping == program->mappings ? 0 : mapping->start - mapping[-1].end;
}

bool loan_find(struct context *context, bool finishes, struct loan *loan)
{
	const struct program *program = &context->program;
	const struct mapping *stack = program->mappings, *end = stack + program->mapping_count;

	while (stack < end && (stack->end <= context->address || !(stack->prot & PROT_WRITE)))
		stack++;
	if (stack == end)
		return false;
	*loan = (struct loan){ 0 };

	/* The main stack is extended, since collectors scan all from the sp to its base. */
	if (gap_below(program, stack) > LOAN_SIZE) {
		loan->stack = (struct patch_loan){ stack->start - LOAN_SIZE, LOAN_SIZE };
		loan->top = stack->start - FINISH_SIZE;
		return true;
	}
	if (stack == program->mappings)
		return false;
	if (finishes) {
		if (gap_below(program, stack) || stack[-1].prot)
			return false;
		loan->guard =
			(struct patch_loan){ stack[-1].start, stack[-1].end - stack[-1].start };
	}
	/* It must be lower than the thread's own, or a fortified longjmp() refuses to leave it. */
	while (stack > program->mappings && gap_below(program, stack) < 3 * LOAN_SIZE)
		stack--;
	loan->top = stack->start - LOAN_SIZE;
	loan->stack = (struct patch_loan){ loan->top - LOAN_SIZE, LOAN_SIZE };
	return stack > program->mappings;
}
