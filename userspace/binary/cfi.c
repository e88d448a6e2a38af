// SPDX-License-Identifier: GPL-2.0-only
#include "binary/cfi.h"

#include <dwarf.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

/* Reads "a register or the CFA, plus an offset". Returns the operations used, or 0. */
static size_t read_sum(const Dwarf_Op *ops, size_t count, struct place *place)
{
	uint64_t base = 0, offset = 0;
	size_t used = 1;

	if (ops->atom == DW_OP_call_frame_cfa) {
		/* libdw puts the CFA ahead of every expression, as DWARF has it pushed. */
		if (count > 1 && ops[1].atom >= DW_OP_breg0 && ops[1].atom <= DW_OP_breg31)
			return read_sum(ops + 1, count - 1, place) ? 2 : 0;
		if (count > 1 && ops[1].atom == DW_OP_plus_uconst)
			offset = ops[used++].number;
		place->base = PLACE_CFA;
	} else {
		if (ops->atom == DW_OP_bregx) {
			base = ops->number;
			offset = ops->number2;
		} else {
			base = ops->atom - DW_OP_breg0;
			offset = ops->number;
		}
		if (base >= ARCH_REGISTERS)
			return 0;
		place->base = base;
	}
	place->offset = offset;
	return place->offset == (int64_t)offset ? used : 0;
}

static struct place read_cfa(const Dwarf_Op *ops, size_t count)
{
	struct place place = { 0 };
	size_t used = count ? read_sum(ops, count, &place) : 0;

	if (!used || place.base == PLACE_CFA)
		return place;
	if (used == count)
		place.kind = PLACE_VALUE;
	else if (used + 1 == count && ops[used].atom == DW_OP_deref)
		place.kind = PLACE_MEMORY;
	return place;
}

static struct place read_register(const Dwarf_Op *ops, size_t count)
{
	struct place place = { 0 };
	size_t used;

	if (count == 1 && ops->atom == DW_OP_regx && ops->number < ARCH_REGISTERS)
		return (struct place){ PLACE_VALUE, ops->number };
	used = read_sum(ops, count, &place);
	if (used == count)
		place.kind = PLACE_MEMORY;
	else if (used && used + 1 == count && ops[used].atom == DW_OP_stack_value)
		place.kind = PLACE_VALUE;
	return place;
}

static void read_rule(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame) != return_column() ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return;
	rule->cfa = read_cfa(ops, count);
	rule->found = rule->cfa.kind != PLACE_UNKNOWN;

	for (int i = 0; i < ARCH_REGISTERS; i++) {
		if (dwarf_frame_register(frame, arch.dwarf_number(i), room, &ops, &count))
			continue;
		/* libdw 0.188 calls an unmentioned rbx undefined, where the ABI says unchanged. */
		if (count)
			rule->regs[i] = read_register(ops, count);
		else if (i == return_column() && ops)
			rule->outermost = true;
		else
			rule->regs[i].kind = PLACE_SAME;
	}
}

const struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t address)
{
	struct cfi_rule *rule = (struct cfi_rule *)table_get(&binary->rules, address);
	Dwarf_Frame *frame;

	if (!rule) {
		rule = xcalloc(1, sizeof(*rule));
		*table_slot(&binary->rules, address) = (uint64_t)rule;
		if (!binary->cfi)
			binary->cfi = dwarf_getcfi_elf(binary->elf);
		if (!dwarf_cfi_addrframe(binary->cfi, address, &frame)) {
			read_rule(frame, rule);
			free(frame);
		}
	}
	return rule->found ? rule : NULL;
}
