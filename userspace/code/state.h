/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of the registers and locals along one path through a function. */
#ifndef CODE_STATE_H
#define CODE_STATE_H

#include "process/program.h"

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_CONSTANT,
	VALUE_LIVE, /* read from the frozen task */
	VALUE_RESULT, /* of a call to the function @number, or to an unknown one if that is 0 */
	VALUE_LOCAL, /* an address in the frame, @number from where the stack pointer began */
};

struct value {
	uint64_t number;
	uint8_t kind;
	bool marked; /* it derives from the value whose fate is being followed */
};

enum {
	STATE_SLOTS = 6
};

/* The flags, as a comparison of @width bytes. */
struct comparison {
	struct value left, right;
	uint8_t width;
	int8_t compared; /* the register on the left */
	bool literal; /* the flags were set outright, so that the conditions in @holding hold */
	uint8_t holding;
};

struct state {
	struct value regs[ARCH_REGISTERS];
	struct {
		uint64_t offset;
		struct value value;
	} slots[STATE_SLOTS];
	unsigned int slot_count;

	struct comparison flags;
	struct value thread_pointer;

	uint64_t unread; /* the other result registers that still hold what the call left */
	bool tested; /* the path has branched on a marked value */
	bool used; /* the path has taken a marked value for data, before any such branch */
	bool masked; /* it has looked at some of the value's bits */
	uint8_t first_width; /* of the first read of a marked value */
};

static inline bool value_is_known(struct value value)
{
	return value.kind == VALUE_CONSTANT || value.kind == VALUE_LIVE;
}

static inline struct value constant(uint64_t number)
{
	return (struct value){ number, VALUE_CONSTANT };
}

/* Nothing is known but the stack pointer. */
void state_init(struct state *state);
/* Follows an instruction that does not change the flow. With @live, loads read the task. */
void state_step(struct state *state, const struct insn *insn, struct program *live);
/* Follows a call of @target that returns. */
void state_call(struct state *state, const struct insn *call, uint64_t target);
/* 1 or 0 if the flags decide @insn's condition, else -1. */
int state_condition(struct state *state, const struct insn *insn);
/* Notes what a branch that state_condition() left open has shown by going one way. */
void state_assume(struct state *state, const struct insn *branch, bool taken);
struct value state_address(const struct state *state, const struct operand *memory);
struct value state_load(struct state *state, const struct operand *from, struct program *live);

#endif
