// SPDX-License-Identifier: GPL-2.0-only
/* Data processing in the general registers. */
#include "arch/aarch64/decode.h"

static const uint8_t logical_ops[] = { OP_AND, OP_OR, OP_XOR, OP_AND };

static unsigned int width(uint32_t word)
{
	return bit(word, 31) ? 8 : 4;
}

/* An instruction that keeps only its flags is a comparison of its inputs. */
static void operate_or_compare(struct insn *insn, enum op op, struct operand to,
			       struct operand left, struct operand from)
{
	if (!insn->sets_flags || to.kind == OPERAND_REGISTER) {
		operate(insn, op, to, left, from);
		return;
	}
	if (op == OP_ADD && from.kind == OPERAND_CONSTANT) {
		op = OP_SUB;
		from.value = -from.value;
	}
	operate(insn,
		op == OP_SUB ? OP_COMPARE :
		op == OP_AND ? OP_TEST :
			       OP_OTHER,
		left, left, from);
	insn->writes = 0;
}

static void add_immediate(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word);
	struct operand left = general_or_sp(word, RN, size), to = general_or_sp(word, RD, size);
	struct operand from = immediate(bits(word, 21, 10) << 12 * bit(word, 22));

	insn->sets_flags = bit(word, 29);
	if (insn->sets_flags)
		to = general(word, RD, size);
	if (!bits(word, 30, 29) && !bits(word, 22, 10) && (to.reg == SP || left.reg == SP))
		move(insn, to, left);
	else
		operate_or_compare(insn, bit(word, 30) ? OP_SUB : OP_ADD, to, left, from);
}

/* A run of ones, rotated within an element that is repeated: the manual's DecodeBitMasks(). */
static uint64_t bit_pattern(uint32_t word)
{
	unsigned int sizes = bit(word, 22) << 6 | (~bits(word, 15, 10) & 63);
	unsigned int size = 1U << (31 - __builtin_clz(sizes | 1));
	unsigned int ones = bits(word, 15, 10) & (size - 1), turn = bits(word, 21, 16) & (size - 1);
	uint64_t pattern = (2UL << ones) - 1;

	for (unsigned int done = size; done < 64; done *= 2)
		pattern |= pattern << done;
	pattern = pattern >> turn | pattern << (-turn & 63);
	return bit(word, 31) ? pattern : (uint32_t)pattern;
}

static void logical_immediate(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word);
	enum op op = logical_ops[bits(word, 30, 29)];
	struct operand left = general(word, RN, size), from = immediate(bit_pattern(word));

	insn->sets_flags = bits(word, 30, 29) == 3;
	if (op == OP_OR && left.kind == OPERAND_CONSTANT)
		move(insn, general_or_sp(word, RD, size), from);
	else
		operate_or_compare(insn, op,
				   insn->sets_flags ? general(word, RD, size) :
						      general_or_sp(word, RD, size),
				   left, from);
}

static void move_wide(uint32_t word, struct insn *insn)
{
	struct operand to = general(word, RD, width(word));
	uint64_t value = (uint64_t)bits(word, 20, 5) << 16 * bits(word, 22, 21);

	if (bits(word, 30, 29) == 3) /* movk */
		operate(insn, OP_OTHER, to, to, immediate(value));
	else
		move(insn, to, immediate(bit(word, 30) ? value : ~value));
}

/* The shifts and the extensions are cases of sbfm and ubfm. */
static void bitfield(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word), turn = bits(word, 21, 16), top = bits(word, 15, 10);
	struct operand to = general(word, RD, size), left = general(word, RN, size);
	bool is_signed = !bit(word, 30);

	if (bit(word, 29))
		operate(insn, OP_OTHER, to, to, left);
	else if (top == 8 * size - 1)
		operate(insn, is_signed ? OP_SAR : OP_SHR, to, left, immediate(turn));
	else if (!is_signed && top + 1 == turn)
		operate(insn, OP_SHL, to, left, immediate(8 * size - turn));
	else if (!turn && (top == 7 || top == 15 || top == 31))
		operate(insn, is_signed ? OP_MOVE_SIGNED : OP_MOVE, to, opaque(size),
			general(word, RN, (top + 1) / 8));
	else
		operate(insn, OP_OTHER, to, left, immediate(turn));
}

static void address(uint32_t word, struct insn *insn)
{
	int64_t offset = signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);

	move(insn, general(word, RD, 8),
	     immediate(bit(word, 31) ? (insn->at & ~0xfffUL) + offset * 0x1000 :
				       insn->at + offset));
}

static void other_of_two(uint32_t word, struct insn *insn)
{
	operate(insn, OP_OTHER, general(word, RD, width(word)), general(word, RN, width(word)),
		general(word, RM, width(word)));
}

void a64_decode_immediate(uint32_t word, struct insn *insn)
{
	struct operand (*operand)(uint32_t word, enum field field, unsigned int size);

	switch (bits(word, 25, 23)) {
	case 0:
	case 1:
		address(word, insn);
		break;
	case 2:
		add_immediate(word, insn);
		break;
	case 3: /* min and max, or a sum with a tag */
		operand = bit(word, 22) ? general : general_or_sp;
		operate(insn, OP_OTHER, operand(word, RD, 8), operand(word, RN, 8), opaque(8));
		break;
	case 4:
		logical_immediate(word, insn);
		break;
	case 5:
		move_wide(word, insn);
		break;
	case 6:
		bitfield(word, insn);
		break;
	default:
		other_of_two(word, insn);
	}
}

static void logical_register(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word);
	struct operand to = general(word, RD, size), left = general(word, RN, size);
	struct operand from = general(word, RM, size);
	enum op op = bits(word, 15, 10) ? OP_OTHER : logical_ops[bits(word, 30, 29)];
	bool inverts = bit(word, 21), copies = op == OP_OR && left.kind == OPERAND_CONSTANT;

	insn->sets_flags = bits(word, 30, 29) == 3;
	if (copies && inverts)
		operate(insn, OP_NOT, to, from, opaque(size));
	else if (copies)
		move(insn, to, from);
	else
		operate_or_compare(insn, inverts ? OP_OTHER : op, to, left, from);
}

static void add_register(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word);
	struct operand to = general(word, RD, size), left = general(word, RN, size);
	struct operand from = general(word, RM, size);
	bool extends = bit(word, 21);
	/* An extension to the full width does nothing, and is how the sp is named. */
	bool plain = bits(word, 15, 10) == (!extends ? 0 : size == 8 ? 0x18 : 0x10);
	enum op op = !plain ? OP_OTHER : bit(word, 30) ? OP_SUB : OP_ADD;

	insn->sets_flags = bit(word, 29);
	if (extends)
		left = general_or_sp(word, RN, size);
	if (extends && !insn->sets_flags)
		to = general_or_sp(word, RD, size);
	if (op == OP_SUB && left.kind == OPERAND_CONSTANT && to.kind == OPERAND_REGISTER)
		operate(insn, OP_NEG, to, from, opaque(size));
	else
		operate_or_compare(insn, op, to, left, from);
}

static uint8_t conditions_holding(unsigned int nzcv)
{
	bool negative = nzcv & 8, equal = nzcv & 4, below = !(nzcv & 2);
	bool less = negative != (nzcv & 1);

	return below << CONDITION_BELOW | equal << CONDITION_EQUAL |
	       (below || equal) << CONDITION_BELOW_EQUAL | negative << CONDITION_NEGATIVE |
	       less << CONDITION_LESS | (less || equal) << CONDITION_LESS_EQUAL;
}

static void compare_if(uint32_t word, struct insn *insn)
{
	unsigned int size = width(word);
	enum op op = bit(word, 30) ? OP_SUB : OP_ADD;

	insn->sets_flags = true;
	insn->otherwise = conditions_holding(bits(word, 3, 0));
	a64_set_condition(insn, bits(word, 15, 12));
	operate_or_compare(insn, insn->condition ? op : OP_OTHER, immediate(0),
			   general(word, RN, size),
			   bit(word, 11) ? immediate(bits(word, 20, 16)) : general(word, RM, size));
}

/* When the condition fails, csinc, csinv and csneg give their last input changed. */
static void select_if(uint32_t word, struct insn *insn)
{
	static const int of_zero[] = { 0, 1, -1, 0 };
	unsigned int size = width(word), change = bit(word, 30) << 1 | bit(word, 10);
	struct operand other = general(word, RM, size);

	insn->reads = mask_of(other);
	if (other.kind == OPERAND_CONSTANT)
		other.value = of_zero[change];
	else if (change)
		other = opaque(size);
	operate(insn, OP_SELECT, general(word, RD, size), other, general(word, RN, size));
	a64_set_condition(insn, bits(word, 15, 12));
}

static void of_one_source(uint32_t word, struct insn *insn)
{
	struct operand to = general(word, RD, width(word));
	bool authenticates = bit(word, 16);

	if (!authenticates)
		operate(insn, OP_OTHER, to, general(word, RN, to.size), opaque(to.size));
	else
		operate(insn, OP_OTHER, to, to,
			bits(word, 15, 13) ? opaque(8) : general_or_sp(word, RN, 8));
}

void a64_decode_register(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 24, 21);

	if (!bit(word, 28) && !bit(word, 24)) {
		logical_register(word, insn);
	} else if (!bit(word, 28)) {
		add_register(word, insn);
	} else if (kind == 2) {
		compare_if(word, insn);
	} else if (kind == 4) {
		select_if(word, insn);
	} else if (kind == 6 && bit(word, 30)) {
		of_one_source(word, insn);
	} else if (!kind && bits(word, 15, 10)) { /* rmif and setf */
		insn->reads = mask_of(general(word, RN, 8));
		insn->sets_flags = true;
	} else {
		other_of_two(word, insn);
		insn->sets_flags = kind < 8 && bit(word, 29);
		if (kind >= 8 && !bit(word, 22)) /* a product with a sum */
			insn->reads |= mask_of(general(word, RA, 8));
	}
}
