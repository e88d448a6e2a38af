// SPDX-License-Identifier: GPL-2.0-only
#include "context/stack.h"

#include <string.h>

#include <string.h>

#include "binary/cfi.h"
#include "code/code.h"
#include "code/epilogue.h"

enum {
	HALF = STACK_MAX_FRAMES / 2,
	MAX_DEPTH = 8 << 20,
	MAX_UNDESCRIBED = 1 << 16,
	MAX_SIGNAL_FRAMES = 16,
	WINDOW = 64 << 10,
	MAX_TRAMPOLINE = 16, /* bytes */
};

enum step {
	STEP_DONE = STACK_DAMAGED + 1, /* the others are those of enum stack_end */
};

struct unwinder {
	struct program *program;
	struct stack *stack;
	unsigned int undescribed;
	struct frame outer[HALF]; /* a ring of the last frames beyond the first HALF */
	uint64_t window_start, window_size;
	unsigned char window[WINDOW];
};

static bool read_task(void *program, uint64_t address, void *buffer, size_t size)
{
	return program_read(program, address, buffer, size);
}

/* The megabytes of a runaway recursion are looked at once, so they are read in bulk and not kept. */
static bool read_in_passing(void *data, uint64_t address, void *buffer, size_t size)
{
	struct unwinder *unwinder = data;
	struct incident *in = unwinder->program->incident;

	if (address - unwinder->window_start >= unwinder->window_size) {
		ssize_t got;

		unwinder->window_start = page_of(address);
		got = in->ops->read(in, unwinder->window_start, unwinder->window, WINDOW);
		unwinder->window_size = got > 0 ? got : 0;
	}
	if (address - unwinder->window_start + size > unwinder->window_size)
		return program_read(unwinder->program, address, buffer, size);
	memcpy(buffer, unwinder->window + (address - unwinder->window_start), size);
	return true;
}

static bool evaluate(const struct stack_reader *reader, const struct place *place,
		     const struct frame *inner, uint64_t cfa, uint64_t *value, uint64_t *slot)
{
	uint64_t sum = (place->base == PLACE_CFA ? cfa : inner->regs[place->base]) + place->offset;

	*slot = place->kind == PLACE_MEMORY ? sum : 0;
	*value = sum;
	return place->kind == PLACE_VALUE ||
	       (place->kind == PLACE_MEMORY &&
		reader->read(reader->data, sum, value, sizeof(*value)));
}

static int step_by_rule(const struct stack_reader *reader, const struct cfi_rule *rule,
			const struct frame *inner, struct frame *outer)
{
	uint64_t wanted = rule->signal_frame ? ~0UL : arch.callee_saved | 1UL << return_column();
	uint64_t cfa, slot;

	if (rule->outermost)
		return STACK_WHOLE;
	/* A call has overwritten the link register. */
	if (!inner->interrupted && rule->regs[return_column()].kind == PLACE_SAME)
		return STACK_OPAQUE;
	if (!evaluate(reader, &rule->cfa, inner, 0, &cfa, &slot))
		return STACK_DAMAGED;
	for (int i = 0; i < ARCH_REGISTERS; i++) {
		const struct place *place = &rule->regs[i];

		if (!(wanted & 1UL << i) || i == arch.sp || place->kind == PLACE_SAME)
			continue;
		if (place->kind == PLACE_UNKNOWN)
			return STACK_OPAQUE;
		if (!evaluate(reader, place, inner, cfa, &outer->regs[i], &slot))
			return STACK_DAMAGED;
		if (i == return_column())
			outer->pc_slot = slot;
		else if (i == arch.fp)
			outer->fp_slot = slot;
	}
	outer->regs[arch.sp] = cfa;
	outer->regs[arch.pc] = arch.strip(outer->regs[return_column()]);
	outer->interrupted = rule->signal_frame;
	return STEP_DONE;
}

static bool is_trampoline(struct program *program, uint64_t pc)
{
	unsigned char code[MAX_TRAMPOLINE];

	return program_read(program, pc, code, sizeof(code)) &&
	       arch.find_gadget(GADGET_SIGRETURN, code, sizeof(code), pc).address == pc;
}

static int step_by_signal_frame(struct program *program, struct frame *outer)
{
	uint64_t frame = frame_sp(outer);

	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (!program_read(program, frame + arch.sigframe_offset(i), &outer->regs[i],
				  sizeof(*outer->regs)))
			return STACK_DAMAGED;
	outer->interrupted = true;
	return STEP_DONE;
}

static int step_by_code(struct unwinder *unwinder, struct frame *outer)
{
	if (frame_pc(outer) && is_trampoline(unwinder->program, frame_pc(outer)))
		return step_by_signal_frame(unwinder->program, outer);
	if (unwinder->undescribed++ == MAX_UNDESCRIBED ||
	    !epilogue_unwind(unwinder->program, outer->regs, outer->interrupted, &outer->pc_slot))
		return STACK_OPAQUE;
	outer->fp_slot = 0;
	outer->interrupted = false;
	return STEP_DONE;
}

static const struct cfi_rule *rule_of(struct program *program, const struct frame *frame)
{
	struct module *module = program_module(program, frame_site(frame));

	return module ? cfi_rule_at(module->binary, frame_site(frame) - module->bias) : NULL;
}

static int step(struct unwinder *unwinder, const struct frame *inner, struct frame *outer)
{
	struct program *program = unwinder->program;
	const struct cfi_rule *rule = rule_of(program, inner);
	struct stack_reader reader = inner->depth < STACK_MAX_FRAMES ?
					     (struct stack_reader){ read_task, program } :
					     (struct stack_reader){ read_in_passing, unwinder };
	struct stack *stack = unwinder->stack;
	int result;

	*outer = *inner;
	outer->depth++;
	result = rule ? step_by_rule(&reader, rule, inner, outer) : step_by_code(unwinder, outer);
	if (result != STEP_DONE)
		return result;
	/* A coroutine's stack begins with a null return address. */
	if (!frame_pc(outer) && !outer->interrupted)
		return STACK_WHOLE;
	if (outer->interrupted) {
		if (!stack->signal_frames++)
			stack->signal_frame = frame_sp(inner);
		if (stack->signal_frames > MAX_SIGNAL_FRAMES)
			return STACK_DAMAGED;
	} else if (frame_sp(outer) < frame_sp(inner) + (call_push_size() || !inner->interrupted)) {
		/* Only a function that has made no call can do without a frame. */
		return STACK_DAMAGED;
	}
	if (!program_is_code(program, frame_pc(outer)))
		return STACK_DAMAGED;
	return outer->depth < MAX_DEPTH ? STEP_DONE : STACK_OPAQUE;
}

static struct frame *frame_at(struct unwinder *unwinder, unsigned int depth)
{
	return depth < HALF ? &unwinder->stack->frames[depth] : &unwinder->outer[depth % HALF];
}

static struct frame top_frame(const struct regs *regs)
{
	struct frame frame = { .interrupted = true };

	for (int i = 0; i < ARCH_REGISTERS; i++)
		frame.regs[i] = arch.get(regs, i);
	return frame;
}

bool stack_pop(struct program *program, const struct stack_reader *reader, unsigned int count,
	       struct regs *regs)
{
	struct frame frame = top_frame(regs), inner;

	while (count--) {
		const struct cfi_rule *rule = rule_of(program, &frame);

		inner = frame;
		if (!rule || step_by_rule(reader, rule, &inner, &frame) != STEP_DONE)
			return false;
	}
	frame_restore(&frame, regs);
	return true;
}

void stack_unwind(struct stack *stack, struct program *program, const struct regs *regs)
{
	struct unwinder unwinder;
	struct frame next = top_frame(regs);
	unsigned int depth = 0;
	int result;

	unwinder.program = program;
	unwinder.stack = stack;
	unwinder.window_start = unwinder.window_size = 0;
	unwinder.undescribed = stack->signal_frames = stack->signal_frame = 0;
	do {
		struct frame *frame = frame_at(&unwinder, depth++);

		*frame = next;
		result = step(&unwinder, frame, &next);
	} while (result == STEP_DONE);

	stack->end = result;
	stack->depth = depth;
	stack->count = depth < STACK_MAX_FRAMES ? depth : STACK_MAX_FRAMES;
	for (unsigned int i = HALF; i < stack->count; i++)
		stack->frames[i] = *frame_at(&unwinder, depth - stack->count + i);
}

uint64_t frame_function(struct program *program, const struct frame *frame)
{
	struct function function;

	return program_function(program, frame_site(frame), &function) ? function.start : 0;
}

void frame_restore(const struct frame *frame, struct regs *regs)
{
	uint64_t restored = arch.callee_saved | 1UL << arch.sp | 1UL << arch.pc;

	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (restored & 1UL << i)
			arch.set(regs, i, frame->regs[i]);
}
