/* SPDX-License-Identifier: GPL-2.0-only */
/* An instruction, reduced to what the analysis of code needs. */
#ifndef ARCH_INSN_H
#define ARCH_INSN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	INSN_MAX_LENGTH = 16,
	INSN_MAX_PARTS = 3,
	NO_REGISTER = -1,
};

enum op {
	OP_OTHER, /* described by @reads, @writes and @to alone */
	OP_NOP,
	OP_MOVE,
	OP_MOVE_SIGNED,
	OP_ADDRESS, /* @to = the address of @from */
	OP_ADD, /* @to = @left + @from, and so on */
	OP_SUB,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHL,
	OP_SHR,
	OP_SAR,
	OP_NEG,
	OP_NOT,
	OP_COMPARE, /* with a @condition that fails, the flags become @otherwise */
	OP_TEST,
	OP_SET, /* @to = @condition ? 1 : 0 */
	OP_MASK, /* @to = @condition ? -1 : 0 */
	OP_SELECT, /* @to = @condition ? @from : @left */
	OP_PUSH,
	OP_POP,
	OP_LEAVE, /* sp = fp, then pop fp */
	OP_SYSCALL,
	/* The rest change the flow. Their target is @to. */
	OP_CALL,
	OP_JUMP,
	OP_BRANCH, /* by the flags, or by a register @left, of which @from may be a mask */
	OP_RETURN,
	OP_TRAP, /* the instruction that compilers put where control must not pass */
	OP_HALT,
};

enum condition {
	CONDITION_UNKNOWN,
	CONDITION_BELOW,
	CONDITION_EQUAL,
	CONDITION_BELOW_EQUAL,
	CONDITION_NEGATIVE,
	CONDITION_LESS,
	CONDITION_LESS_EQUAL,
};

enum operand_kind {
	OPERAND_NONE,
	OPERAND_REGISTER,
	OPERAND_CONSTANT,
	OPERAND_MEMORY, /* at @reg + @index * @scale + @value */
	OPERAND_THREAD, /* the thread pointer */
	OPERAND_OPAQUE, /* a vector register, or thread-local memory */
};

struct operand {
	uint8_t kind;
	uint8_t size; /* in bytes */
	int8_t reg, index;
	uint8_t scale;
	int64_t value; /* pc-relative values are made absolute */
};

struct insn {
	uint64_t at, next;
	/* Masks of registers. Those that only form an address are not read. */
	uint64_t reads, writes;
	struct operand to, from;
	struct operand left; /* @to, unless the instruction has three operands */
	struct operand second; /* of a move of a pair: the register that goes with the next word */
	int16_t advance; /* what a move adds to its memory operand's register afterwards */
	uint8_t op;
	uint8_t condition;
	uint8_t otherwise; /* a mask of the conditions that then hold */
	bool negated;
	bool sets_flags;
	bool stores; /* into @to, which is memory */
	bool exchanges; /* its memory operand, atomically, as in taking a lock */
	bool counts; /* the exchange is for a value that it works out from the old one */
};

/* Its bit in a mask of registers, if it is one. */
static inline uint64_t mask_of(struct operand operand)
{
	return operand.kind == OPERAND_REGISTER ? 1UL << operand.reg : 0;
}

/* The operand that is in memory, or NULL. */
static inline const struct operand *insn_memory(const struct insn *insn)
{
	if (insn->to.kind == OPERAND_MEMORY)
		return &insn->to;
	return insn->from.kind == OPERAND_MEMORY ? &insn->from : NULL;
}

static inline bool insn_is_compound(const struct insn *insn)
{
	return insn->second.kind || insn->advance;
}

/* Takes a compound move apart, into instructions that do one thing each. Returns their count. */
unsigned int insn_split(const struct insn *insn, struct insn parts[INSN_MAX_PARTS]);

#endif
