// SPDX-License-Identifier: GPL-2.0-only
/* Loads and stores. */
#include "arch/aarch64/decode.h"

/* What a load or a store does to its base register. */
enum indexing {
	INDEX_NONE,
	INDEX_AFTER = 1,
	INDEX_BEFORE = 3,
};

struct access {
	unsigned int size; /* in memory */
	unsigned int extended; /* the register's size after a load that extends the sign, or 0 */
	bool loads, vector;
};

static struct operand based(uint32_t word, unsigned int size, int64_t offset)
{
	return (struct operand){ OPERAND_MEMORY, size, bits(word, 9, 5), NO_REGISTER,
				 .value = offset };
}

static struct operand data(uint32_t word, enum field field, struct access access, struct insn *insn)
{
	uint64_t *mask = access.loads ? &insn->writes : &insn->reads;
	unsigned int saved = (word >> field & 31) - FIRST_SAVED_VECTOR;
	struct operand operand = general(word, field, access.extended ?: access.size);

	if (access.vector && access.size == 8 && saved <= D15 - D8)
		operand.reg = D8 + saved;
	else if (access.vector)
		operand = opaque(access.size);
	*mask |= access.vector ? vector_mask(word, field) : mask_of(operand);
	return operand;
}

static void transfer(uint32_t word, struct access access, struct operand memory, struct insn *insn)
{
	struct operand first = data(word, RD, access, insn);

	insn->op = access.extended ? OP_MOVE_SIGNED : OP_MOVE;
	insn->stores = !access.loads;
	insn->to = insn->left = access.loads ? first : memory;
	insn->from = access.loads ? memory : first;
}

static void transfer_indexed(uint32_t word, struct access access, int64_t offset,
			     unsigned int indexing, struct insn *insn)
{
	transfer(word, access, based(word, access.size, indexing == INDEX_AFTER ? 0 : offset),
		 insn);
	if (indexing == INDEX_AFTER || indexing == INDEX_BEFORE) {
		insn->advance = offset;
		insn->writes |= 1UL << bits(word, 9, 5);
	}
}

/* Of the forms with one register. It has no size if it is a prefetch. */
static struct access single_access(uint32_t word)
{
	unsigned int size = 1U << bits(word, 31, 30), kind = bits(word, 23, 22);

	if (bit(word, 26))
		return (struct access){ kind & 2 ? 16 : size, 0, kind & 1, true };
	if (kind < 2)
		return (struct access){ size, 0, kind };
	return (struct access){ size == 8 ? 0 : size, kind == 2 ? 8 : 4, true };
}

/* It reads, and writes, memory at its base register. */
static void modify(uint32_t word, struct insn *insn)
{
	insn->to = insn->left = based(word, 1U << bits(word, 31, 30), 0);
	insn->stores = true;
}

static void atomic(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 15, 12), size = 1U << bits(word, 31, 30);

	if (kind == 0xc) { /* ldapr */
		transfer(word, (struct access){ size, 0, true }, based(word, size, 0), insn);
		return;
	}
	modify(word, insn);
	insn->reads = mask_of(general(word, RM, size));
	insn->writes = mask_of(general(word, RD, size));
	insn->counts = kind < 4; /* ldadd, ldclr, ldeor and ldset */
	insn->exchanges = insn->counts || kind == 8;
}

static void single(uint32_t word, struct insn *insn)
{
	struct access access = single_access(word);
	struct operand memory = based(word, access.size, 0);
	bool by_register = !bit(word, 24) && bit(word, 21);

	if (by_register && !bits(word, 11, 10)) {
		atomic(word, insn);
	} else if (by_register && bit(word, 10)) { /* ldraa */
		transfer_indexed(word, (struct access){ 8, 0, true },
				 8 * ((int)bits(word, 20, 12) - 512 * bit(word, 22)),
				 bit(word, 11) ? INDEX_BEFORE : INDEX_NONE, insn);
	} else if (!access.size) {
		insn->op = OP_NOP;
	} else if (by_register) {
		memory.index = general(word, RM, 8).reg;
		memory.scale = bit(word, 12) ? access.size : 1;
		transfer(word, access, memory, insn);
	} else if (bit(word, 24)) {
		transfer_indexed(word, access, bits(word, 21, 10) * access.size, INDEX_NONE, insn);
	} else {
		transfer_indexed(word, access, signed_bits(word, 20, 12), bits(word, 11, 10), insn);
	}
}

static void pair(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 31, 30);
	struct access access = { 4U << kind, 0, bit(word, 22), bit(word, 26) };
	bool tags = !access.vector && kind == 1 && !access.loads;

	if (!access.vector) {
		access.size = kind == 2 || tags ? 8 : 4;
		access.extended = kind == 1 && access.loads ? 8 : 0;
	}
	transfer_indexed(word, access, signed_bits(word, 21, 15) * (tags ? 16 : access.size),
			 bits(word, 24, 23), insn);
	insn->second = data(word, RA, access, insn);
}

static void literal(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 31, 30);
	struct access access = { 4U << kind, 0, true, bit(word, 26) };
	struct operand memory = { OPERAND_MEMORY, 0, NO_REGISTER, NO_REGISTER,
				  .value = insn->at + signed_bits(word, 23, 5) * INSN_SIZE };

	if (!access.vector && kind == 2)
		access = (struct access){ 4, 8, true };
	memory.size = access.size;
	if (kind == 3)
		insn->op = OP_NOP;
	else
		transfer(word, access, memory, insn);
}

/* The exclusive and the ordered accesses, and compare-and-swap. */
static void exclusive(uint32_t word, struct insn *insn)
{
	struct access access = { 1U << bits(word, 31, 30), 0, bit(word, 22) };
	uint64_t status = mask_of(general(word, RM, 8)), value = mask_of(general(word, RD, 8));
	bool ordered = bit(word, 23), two = bit(word, 21);

	if (two && (ordered || !bit(word, 31))) {
		modify(word, insn);
		insn->writes = ordered ? status : (status | status << 1) & ~(1UL << SP);
		insn->reads =
			insn->writes | (ordered ? value : (value | value << 1) & ~(1UL << SP));
		insn->exchanges = true;
		return;
	}
	transfer(word, access, based(word, access.size, 0), insn);
	if (two)
		data(word, RA, access, insn);
	if (!ordered && !access.loads)
		insn->writes = status;
	if (two || (!ordered && !access.loads))
		insn->op = OP_OTHER;
}

/* ld1, st1 and their like. Only the first of their registers is noted. */
static void structure(uint32_t word, struct insn *insn)
{
	transfer(word, (struct access){ 16, 0, bit(word, 22), true }, based(word, 16, 0), insn);
	insn->op = OP_OTHER;
	if (bit(word, 23)) {
		insn->reads |= mask_of(general(word, RM, 8));
		insn->writes |= 1UL << bits(word, 9, 5);
	}
}

static void tags(uint32_t word, struct insn *insn)
{
	bool loads = bit(word, 22) && !bits(word, 11, 10);

	transfer(word, (struct access){ 8, 0, loads }, based(word, 16, 0), insn);
	insn->op = OP_OTHER;
	if (bit(word, 10))
		insn->writes |= 1UL << bits(word, 9, 5);
}

/* The copy and set instructions, which move on all three of their registers. */
static void block(uint32_t word, struct insn *insn)
{
	insn->reads = insn->writes = mask_of(general(word, RD, 8)) | mask_of(general(word, RN, 8)) |
				     mask_of(general(word, RM, 8));
	insn->sets_flags = true;
}

void a64_decode_memory(uint32_t word, struct insn *insn)
{
	unsigned int kind = bits(word, 29, 28);

	if (kind == 3)
		single(word, insn);
	else if (kind == 2)
		pair(word, insn);
	else if (!kind && bit(word, 26))
		structure(word, insn);
	else if (!kind)
		exclusive(word, insn);
	else if (!bit(word, 24))
		literal(word, insn);
	else if (bit(word, 21))
		tags(word, insn);
	else if (bit(word, 10))
		block(word, insn);
	else /* ldapur and stlur */
		transfer_indexed(word, single_access(word), signed_bits(word, 20, 12), INDEX_NONE,
				 insn);
}
