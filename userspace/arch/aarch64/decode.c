// SPDX-License-Identifier: GPL-2.0-only
/* The choice of a group, and the group of branches and system instructions. */
#include "arch/aarch64/decode.h"

#include <string.h>

enum {
	BRK_GCC = 1000,
	BRK_LLVM = 1,
	TPIDR_EL0 = 0x5e82,
	NZCV = 0x5a10,
};

void a64_set_condition(struct insn *insn, unsigned int code)
{
	/* eq, cs, mi, vs, hi, ge, gt and al. An odd code is the negation of the one before. */
	static const struct {
		uint8_t condition;
		bool negated;
	} conditions[] = {
		{ CONDITION_EQUAL },
		{ CONDITION_BELOW, true },
		{ CONDITION_NEGATIVE },
		{ CONDITION_UNKNOWN },
		{ CONDITION_BELOW_EQUAL, true },
		{ CONDITION_LESS, true },
		{ CONDITION_LESS_EQUAL, true },
		{ CONDITION_UNKNOWN },
	};

	insn->condition = conditions[code >> 1].condition;
	insn->negated = conditions[code >> 1].negated ^ (code & 1);
}

static void transfer(struct insn *insn, enum op op, struct operand target)
{
	insn->op = op;
	insn->to = target;
	insn->reads |= mask_of(target);
	if (op == OP_CALL)
		insn->writes = 1UL << LR;
}

static struct operand relative(const struct insn *insn, int64_t instructions)
{
	return immediate(insn->at + instructions * INSN_SIZE);
}

static void branch_on_register(uint32_t word, struct insn *insn)
{
	bool on_bit = bit(word, 25);
	unsigned int size = bit(word, 31) ? 8 : 4;
	unsigned int number = bits(word, 31, 31) << 5 | bits(word, 23, 19);

	transfer(insn, OP_BRANCH, relative(insn, signed_bits(word, on_bit ? 18 : 23, 5)));
	insn->left = general(word, RD, size);
	insn->reads = mask_of(insn->left);
	insn->condition = CONDITION_EQUAL;
	insn->negated = bit(word, 24);
	if (!insn->reads) {
		insn->condition = CONDITION_UNKNOWN;
	} else if (on_bit && number == 8 * size - 1) {
		insn->condition = CONDITION_NEGATIVE;
		insn->negated = !insn->negated;
	} else if (on_bit) {
		insn->from = immediate(1UL << number);
	}
}

static void branch_to_register(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 23, 21);

	if (kind <= 1)
		transfer(insn, kind ? OP_CALL : OP_JUMP, general(word, RN, 8));
	else
		insn->op = kind == 2 ? OP_RETURN : OP_HALT;
	/* With pointer authentication, a second register may hold the modifier. */
	if (bit(word, 24))
		insn->reads |= mask_of(general_or_sp(word, RD, 8));
}

static void exception(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 23, 21), comment = bits(word, 20, 5);

	if (!kind && bits(word, 4, 0) == 1) {
		insn->op = OP_SYSCALL;
		insn->writes = 1UL << X0;
	} else {
		/* Other comments are for debuggers and sanitizers. */
		insn->op = kind == 1 && (comment == BRK_GCC || comment == BRK_LLVM) ? OP_TRAP :
										      OP_HALT;
	}
}

/* Hints include bti, and the signing of the return address, whose signature we never follow. */
static void system_access(uint32_t word, struct insn *insn)
{
	struct operand data = general(word, RD, 8);
	unsigned int name = bits(word, 19, 5);

	if (bits(word, 21, 13) == 0x19) {
		insn->op = OP_NOP;
	} else if (!bit(word, 21)) {
		insn->reads = mask_of(data);
		insn->sets_flags = name == NZCV || !bits(word, 20, 19);
	} else if (bit(word, 20) && name == TPIDR_EL0) {
		move(insn, data, (struct operand){ OPERAND_THREAD, 8, NO_REGISTER, NO_REGISTER });
	} else {
		operate(insn, OP_OTHER, data, opaque(8), opaque(8));
	}
}

static bool decode_flow(uint32_t word, struct insn *insn)
{
	if (bits(word, 30, 26) == 0x05) {
		transfer(insn, bit(word, 31) ? OP_CALL : OP_JUMP,
			 relative(insn, signed_bits(word, 25, 0)));
	} else if (bits(word, 30, 26) == 0x0d) {
		branch_on_register(word, insn);
	} else if (bits(word, 31, 24) == 0x54) {
		transfer(insn, OP_BRANCH, relative(insn, signed_bits(word, 23, 5)));
		a64_set_condition(insn, bits(word, 3, 0));
	} else if (bits(word, 31, 24) == 0xd4) {
		exception(word, insn);
	} else if (bits(word, 31, 22) == 0x354) {
		system_access(word, insn);
	} else if (bits(word, 31, 25) == 0x6b) {
		branch_to_register(word, insn);
	} else {
		return false;
	}
	return true;
}

/* Without atomic instructions, a lock is taken by an exclusive load, perhaps a test, and a store. */
static bool begins_exchange(const unsigned char *code, size_t size)
{
	const uint32_t exclusive = 0x3fe00000, load = 0x08400000, store = 0x08000000;
	uint32_t words[4] = { 0 };

	memcpy(words, code, size < sizeof(words) ? size : sizeof(words));
	if ((words[0] & exclusive) != load)
		return false;
	return (words[1] & exclusive) == store ||
	       (bits(words[2], 31, 24) == 0x54 && (words[3] & exclusive) == store);
}

bool a64_decode(const void *code, size_t size, uint64_t at, struct insn *insn)
{
	unsigned int group;
	uint32_t word;

	if (size < INSN_SIZE || at % INSN_SIZE)
		return false;
	memcpy(&word, code, sizeof(word));
	*insn = (struct insn){ at, at + INSN_SIZE };
	group = bits(word, 28, 25);
	if (group >> 1 == 4) {
		a64_decode_immediate(word, insn);
	} else if (group >> 1 == 5) {
		return decode_flow(word, insn);
	} else if ((group & 5) == 4) {
		a64_decode_memory(word, insn);
		if (begins_exchange(code, size)) {
			insn->op = OP_OTHER;
			insn->exchanges = true;
		}
	} else if ((group & 7) == 5) {
		a64_decode_register(word, insn);
	} else if ((group & 7) == 7) {
		a64_decode_vector(word, insn);
	} else if (group == 2) {
		a64_decode_scalable(word, insn);
	} else {
		insn->op = OP_HALT; /* udf */
		return !bits(word, 31, 16);
	}
	return true;
}
