/* SPDX-License-Identifier: GPL-2.0-only */
/* An instruction, reduced to what the analysis of code needs. Registers have DWARF's numbers. */
#ifndef ARCH_INSN_H
#define ARCH_INSN_H

#include <stdbool.h>
#include <stdint.h>

enum {
	INSN_MAX_LENGTH = 15,
	NO_REGISTER = -1,
};

enum op {
	OP_OTHER, /* described by @reads, @writes and @to alone */
	OP_NOP,
	OP_MOVE,
	OP_MOVE_SIGNED,
	OP_ADDRESS, /* @to = the address of @from */
	OP_ADD,
	OP_SUB,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHL,
	OP_SHR,
	OP_SAR,
	OP_NEG,
	OP_NOT,
	OP_COMPARE,
	OP_TEST,
	OP_SET, /* @to = @condition ? 1 : 0 */
	OP_MASK, /* @to = @condition ? -1 : 0 */
	OP_SELECT, /* @to = @condition ? @from : @to */
	OP_PUSH,
	OP_POP,
	OP_LEAVE, /* sp = fp, then pop fp */
	OP_SYSCALL,
	/* The rest change the flow. Their target is @to. */
	OP_CALL,
	OP_JUMP,
	OP_BRANCH,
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
	uint64_t reads,
		writes; /* masks of registers; those that only form an address are not here */
	struct operand to, from;
	uint8_t op;
	uint8_t condition;
	bool negated;
	bool sets_flags;
	bool stores; /* into @to, which is memory */
	bool exchanges; /* @to, atomically, as in taking a lock */
};

#endif
