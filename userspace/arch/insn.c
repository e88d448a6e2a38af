// SPDX-License-Identifier: GPL-2.0-only
#include "arch/insn.h"

static struct insn one_move(const struct insn *insn, struct operand data, unsigned int offset)
{
	struct operand memory = *insn_memory(insn);
	struct insn part = { insn->at, insn->next, .op = insn->op, .stores = insn->stores };

	memory.value += offset;
	part.to = part.left = insn->stores ? memory : data;
	part.from = insn->stores ? data : memory;
	/* A vector register is in the masks alone. */
	part.reads = data.kind == OPERAND_OPAQUE ? insn->reads : mask_of(part.from);
	part.writes = data.kind == OPERAND_OPAQUE ? insn->writes & ~(1UL << memory.reg) :
						    mask_of(part.to);
	return part;
}

unsigned int insn_split(const struct insn *insn, struct insn parts[INSN_MAX_PARTS])
{
	const struct operand *memory = insn_memory(insn);
	const struct operand *first = insn->stores ? &insn->from : &insn->to;
	struct operand base = { OPERAND_REGISTER, sizeof(uint64_t), memory->reg, NO_REGISTER };
	unsigned int count = insn->second.kind ? 2 : 1;
	/* A load into the base comes last. */
	bool swapped = count == 2 && first->reg == base.reg;

	parts[swapped] = one_move(insn, *first, 0);
	if (count == 2)
		parts[!swapped] = one_move(insn, insn->second, memory->size);
	if (insn->advance)
		parts[count++] = (struct insn){
			insn->at,
			insn->next,
			.writes = mask_of(base),
			.to = base,
			.from = { OPERAND_CONSTANT, .reg = NO_REGISTER, .value = insn->advance },
			.left = base,
			.op = OP_ADD,
		};
	return count;
}
