// SPDX-License-Identifier: GPL-2.0-only
/*
 * The instructions are in DWARF 5, section 6.4.2. libdw runs them too, but takes memory in
 * proportion to the highest register that a file names, and copies it for each remembered state.
 */
#include "binary/cfi.h"

#include <dwarf.h>
#include <libiberty/libiberty.h>

#include "binary/function.h"

enum {
	MAX_REMEMBERED = 8,
	OPERAND_BITS = 0x3f, /* of an instruction that has an operand in its first byte */
};

struct machine {
	const struct description *description;
	uint64_t address;
	struct cfi_rule rule, initial, remembered[MAX_REMEMBERED];
	unsigned int depth;
};

static const struct place unknown = { PLACE_UNKNOWN }, same = { PLACE_SAME };

static struct place sum(enum place_kind kind, int base, uint64_t offset)
{
	struct place place = { kind, base, offset };

	return place.offset == (int64_t)offset ? place : unknown;
}

static struct place register_sum(enum place_kind kind, uint64_t column, uint64_t offset)
{
	if (column >= ARCH_REGISTERS || arch.dwarf_number(column) != (int)column)
		return unknown;
	return sum(kind, column, offset);
}

/* Knows "a register plus an offset", and the value that is stored there. */
static struct place read_expression(struct cursor *code, enum place_kind kind)
{
	struct cursor block = cursor_take(code, cursor_uleb(code));
	uint64_t op = cursor_unsigned(&block, 1);
	int64_t offset = cursor_sleb(&block);

	if (op < DW_OP_breg0 || op > DW_OP_breg31 || block.failed)
		return unknown;
	if (!block.left)
		return register_sum(kind, op - DW_OP_breg0, offset);
	if (kind == PLACE_VALUE && block.left == 1 && *block.at == DW_OP_deref)
		return register_sum(PLACE_MEMORY, op - DW_OP_breg0, offset);
	return unknown;
}

/* What @op, whose first operand has been read, says of the register @reg. */
static struct place read_place(struct machine *machine, uint8_t op, int reg, struct cursor *code)
{
	uint64_t unit = machine->description->data_unit;

	switch (op) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		return sum(PLACE_MEMORY, PLACE_CFA, cursor_uleb(code) * unit);
	case DW_CFA_offset_extended_sf:
		return sum(PLACE_MEMORY, PLACE_CFA, cursor_sleb(code) * unit);
	case DW_CFA_val_offset:
		return sum(PLACE_VALUE, PLACE_CFA, cursor_uleb(code) * unit);
	case DW_CFA_val_offset_sf:
		return sum(PLACE_VALUE, PLACE_CFA, cursor_sleb(code) * unit);
	case DW_CFA_register:
		return register_sum(PLACE_VALUE, cursor_uleb(code), 0);
	case DW_CFA_expression:
		return read_expression(code, PLACE_MEMORY);
	case DW_CFA_val_expression:
		return read_expression(code, PLACE_VALUE);
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		return reg == NO_REGISTER ? unknown : machine->initial.regs[reg];
	case DW_CFA_undefined: /* the caller has no use for it */
	case DW_CFA_same_value:
		return same;
	}
	code->failed = true;
	return unknown;
}

static void set_register(struct machine *machine, uint8_t op, uint64_t column, struct cursor *code)
{
	int reg = ARCH_REGISTERS - 1;
	struct place place;

	while (reg != NO_REGISTER && (uint64_t)arch.dwarf_number(reg) != column)
		reg--;
	place = read_place(machine, op, reg, code);
	if (reg != NO_REGISTER)
		machine->rule.regs[reg] = place;
	if (reg == return_column())
		machine->rule.outermost = op == DW_CFA_undefined;
}

static void set_cfa(struct machine *machine, uint8_t op, struct cursor *code)
{
	struct place *cfa = &machine->rule.cfa;
	uint64_t column = (uint8_t)cfa->base, offset = cfa->offset;
	bool whole = op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf;

	if (whole || op == DW_CFA_def_cfa_register)
		column = cursor_uleb(code);
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
		offset = cursor_uleb(code);
	else if (op != DW_CFA_def_cfa_register)
		offset = cursor_sleb(code) * (uint64_t)machine->description->data_unit;
	*cfa = whole || cfa->kind == PLACE_VALUE ? register_sum(PLACE_VALUE, column, offset) :
						   unknown;
}

static void step(struct machine *machine, struct cursor *code)
{
	uint8_t byte = cursor_unsigned(code, 1), op = byte & ~OPERAND_BITS ?: byte;
	uint64_t unit = machine->description->code_unit;

	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(code);
		break;
	case DW_CFA_advance_loc:
		machine->address += (byte & OPERAND_BITS) * unit;
		break;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		machine->address += cursor_unsigned(code, 1 << (op - DW_CFA_advance_loc1)) * unit;
		break;
	case DW_CFA_set_loc:
		machine->address = cursor_encoded(code, machine->description->address_encoding);
		break;
	case DW_CFA_remember_state:
		code->failed |= machine->depth == MAX_REMEMBERED;
		if (!code->failed)
			machine->remembered[machine->depth++] = machine->rule;
		break;
	case DW_CFA_restore_state:
		code->failed |= !machine->depth;
		if (!code->failed)
			machine->rule = machine->remembered[--machine->depth];
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		set_cfa(machine, op, code);
		break;
	case DW_CFA_def_cfa_expression:
		machine->rule.cfa = read_expression(code, PLACE_VALUE);
		break;
	default:
		set_register(machine, op,
			     op > OPERAND_BITS ? byte & OPERAND_BITS : cursor_uleb(code), code);
	}
}

static bool run(struct machine *machine, struct cursor code, uint64_t address)
{
	while (code.left && !code.failed && machine->address <= address)
		step(machine, &code);
	return !code.failed;
}

static void find_rule(struct binary *binary, uint64_t address, struct cfi_rule *rule)
{
	struct description description;
	struct machine machine = { &description };

	if (!function_describe(binary, address, &description) ||
	    description.return_column != (uint64_t)return_column())
		return;
	for (int i = 0; i < ARCH_REGISTERS; i++)
		machine.rule.regs[i] = same;
	if (!run(&machine, description.common_rules, address))
		return;
	machine.initial = machine.rule;
	machine.address = description.function.start;
	if (!run(&machine, description.rules, address))
		return;
	*rule = machine.rule;
	rule->signal_frame = description.signal_frame;
	rule->found = rule->cfa.kind != PLACE_UNKNOWN;
}

const struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t address)
{
	struct cfi_rule *rule = (struct cfi_rule *)table_get(&binary->rules, address);

	if (!rule) {
		rule = xcalloc(1, sizeof(*rule));
		*table_slot(&binary->rules, address) = (uint64_t)rule;
		find_rule(binary, address, rule);
	}
	return rule->found ? rule : NULL;
}
