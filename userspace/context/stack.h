/* SPDX-License-Identifier: GPL-2.0-only */
/* The faulting thread's frames. */
#ifndef CONTEXT_STACK_H
#define CONTEXT_STACK_H

#include "process/program.h"

/* Of a deeper stack, half are from each end. */
enum {
	STACK_MAX_FRAMES = 512
};

struct frame {
	/* The pc, the sp and the callee-saved registers; all of them if @interrupted. */
	uint64_t regs[ARCH_REGISTERS];
	uint64_t pc_slot, fp_slot; /* where a callee keeps them, or 0 if still in registers */
	unsigned int depth; /* how many frames lie within it */
	bool interrupted; /* the pc is an instruction that has not run, and no return address */
};

enum stack_end {
	STACK_WHOLE,
	STACK_OPAQUE, /* it goes on, through code that cannot be unwound */
	STACK_DAMAGED,
};

struct stack {
	struct frame frames[STACK_MAX_FRAMES]; /* innermost first */
	unsigned int count, depth;
	enum stack_end end;
	uint64_t signal_frame; /* the innermost, or 0 */
	unsigned int signal_frames;
};

void stack_unwind(struct stack *stack, struct program *program, const struct regs *regs);

/* Memory other than the task's. */
struct stack_reader {
	bool (*read)(void *data, uint64_t address, void *buffer, size_t size);
	void *data;
};

/* Sets @regs as they will be once @count frames have returned. */
bool stack_pop(struct program *program, const struct stack_reader *reader, unsigned int count,
	       struct regs *regs);

static inline uint64_t frame_pc(const struct frame *frame)
{
	return frame->regs[arch.pc];
}

static inline uint64_t frame_sp(const struct frame *frame)
{
	return frame->regs[arch.sp];
}

/* An address inside the instruction that the frame is at. */
static inline uint64_t frame_site(const struct frame *frame)
{
	return frame_pc(frame) - !frame->interrupted;
}

/* Whether its frame pointer lies just under its return address. It must not be the outermost. */
static inline bool frame_has_record(const struct frame *frame)
{
	return frame->regs[arch.fp] + sizeof(uint64_t) == frame[1].pc_slot;
}

/* The start of the frame's function, or 0. */
uint64_t frame_function(struct program *program, const struct frame *frame);
/* Sets those of @regs that a return to the frame restores. */
void frame_restore(const struct frame *frame, struct regs *regs);

#endif
