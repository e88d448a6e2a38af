// SPDX-License-Identifier: GPL-2.0-only
/*
 * No return leaves out what the loop's own function does with a command. C's `continue` would. A
 * probe that has come round to its next wait shows where that leads, and with which registers.
 */
#include <sys/param.h>

#include "code/approach.h"
#include "code/code.h"
#include "context/libc.h"
#include "strategy/strategy.h"

enum {
	MAX_FRAME_BYTES = 16 << 10,
};

/* Whether the frame had @value at the fault, in a register or spilled. */
static bool frame_has(struct context *context, const struct frame *frame, uint64_t value)
{
	uint64_t end = MIN(frame_sp(frame + 1), frame_sp(frame) + MAX_FRAME_BYTES);

	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (frame->regs[i] == value && (frame->interrupted || arch.callee_saved & 1UL << i))
			return true;
	for (uint64_t at = frame_sp(frame); at < end; at += sizeof(at))
		if (program_word(&context->program, at) == value)
			return true;
	return false;
}

static bool is_fixed_address(struct context *context, const struct frame *frame, uint64_t value)
{
	const struct module *module = program_module(&context->program, frame_site(frame));

	for (unsigned int i = 0; module && i < module->binary->segment_count; i++)
		if (value - module->bias - module->binary->segments[i].address <
		    module->binary->segments[i].size)
			return true;
	return value >= frame_sp(frame) && value < frame_sp(frame + 1);
}

/* A register that the command had borrowed is put back. What the probe made up is not taken. */
static uint64_t choose_value(struct context *context, const struct frame *frame, uint64_t ours,
			     uint64_t probed)
{
	struct program *program = &context->program;

	if (ours == probed || is_fixed_address(context, frame, probed))
		return probed;
	if (program_mapping(program, probed))
		return frame_has(context, frame, probed) ? probed : ours;
	return program_mapping(program, ours) && frame_has(context, frame, probed) ? probed : ours;
}

static struct regs *round_regs(struct context *context, const struct frame *frame,
			       const struct regs *waiter, uint64_t entry)
{
	struct regs *regs = program_alloc(&context->program, sizeof(*regs));

	*regs = context->thread.regs;
	arch.settle(regs);
	for (int i = 0; i < ARCH_REGISTERS; i++)
		arch.set(regs, i,
			 arch.callee_saved & 1UL << i ?
				 choose_value(context, frame, frame->regs[i], arch.get(waiter, i)) :
				 0);
	arch.set(regs, arch.sp, regs_sp(waiter));
	arch.set(regs, arch.pc, entry);
	return regs;
}

void strategy_rounds(struct context *context, unsigned int index, const struct regs *waiter,
		     struct candidates *list)
{
	const struct insn *call = code_call_before(&context->program, regs_pc(waiter));
	const struct frame *frame = context_frame(context, index);
	struct read_ahead ahead = libc_read_ahead(context);
	struct candidate candidate = { STRATEGY_CONTINUE, WAY_CONTINUE, .plan.frame = index,
				       .subject = frame_site(frame) };
	uint64_t entries[APPROACH_MAX_ENTRIES];
	unsigned int count;

	if (!call || context_in_runtime(context, index))
		return;
	count = approach_entries(&context->program, call->at, frame_site(frame), entries);
	candidate.plan.skips_line = ahead.line_end - ahead.next > 1;
	for (unsigned int i = 0; i < count; i++) {
		candidate.plan.next_round = round_regs(context, frame, waiter, entries[i]);
		candidates_add(list, context, &candidate);
	}
}
