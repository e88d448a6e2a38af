/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From A64 encodings to our instructions, by the "A64 instruction set encoding" of the Arm
 * Architecture Reference Manual. It builds on any machine, so that a test can compare it with
 * objdump there. An unallocated encoding may read as its neighbour.
 */
#ifndef ARCH_AARCH64_DECODE_H
#define ARCH_AARCH64_DECODE_H

#include "arch/aarch64/numbers.h"
#include "arch/insn.h"

bool a64_decode(const void *code, size_t size, uint64_t at, struct insn *insn);

/* The groups of encodings. Each fills in an instruction that begins as OP_OTHER. */
void a64_decode_immediate(uint32_t word, struct insn *insn);
void a64_decode_register(uint32_t word, struct insn *insn);
void a64_decode_memory(uint32_t word, struct insn *insn);
void a64_decode_vector(uint32_t word, struct insn *insn);
void a64_decode_scalable(uint32_t word, struct insn *insn);

void a64_set_condition(struct insn *insn, unsigned int code);

/* Where an encoding has its registers. */
enum field {
	RD = 0,
	RN = 5,
	RA = 10,
	RM = 16,
};

static inline unsigned int bits(uint32_t word, int high, int low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

static inline bool bit(uint32_t word, int number)
{
	return word >> number & 1;
}

static inline int64_t signed_bits(uint32_t word, int high, int low)
{
	return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

static inline struct operand immediate(int64_t value)
{
	return (struct operand){ OPERAND_CONSTANT, 0, NO_REGISTER, NO_REGISTER, .value = value };
}

static inline struct operand opaque(unsigned int size)
{
	return (struct operand){ OPERAND_OPAQUE, size, NO_REGISTER, NO_REGISTER };
}

/* For a field in which 31 is the sp. */
static inline struct operand general_or_sp(uint32_t word, enum field field, unsigned int size)
{
	return (struct operand){ OPERAND_REGISTER, size, word >> field & 31, NO_REGISTER };
}

/* For one in which it is zero. */
static inline struct operand general(uint32_t word, enum field field, unsigned int size)
{
	struct operand operand = general_or_sp(word, field, size);

	if (operand.reg == SP) {
		operand = immediate(0);
		operand.size = size;
	}
	return operand;
}

/* Of the vector registers, only the result's and those that calls preserve have a bit. */
static inline uint64_t vector_mask(uint32_t word, enum field field)
{
	unsigned int number = word >> field & 31, saved = number - FIRST_SAVED_VECTOR;

	return !number ? 1UL << V0 : saved <= D15 - D8 ? 1UL << (D8 + saved) : 0;
}

/* @to = @left @op @from */
static inline void operate(struct insn *insn, enum op op, struct operand to, struct operand left,
			   struct operand from)
{
	insn->op = op;
	insn->to = to;
	insn->left = left;
	insn->from = from;
	insn->reads |= mask_of(left) | mask_of(from);
	insn->writes |= mask_of(to);
}

static inline void move(struct insn *insn, struct operand to, struct operand from)
{
	operate(insn, OP_MOVE, to, opaque(to.size), from);
}

#endif
