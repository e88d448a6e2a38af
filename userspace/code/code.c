// SPDX-License-Identifier: GPL-2.0-only
#include "code/code.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "binary/cfi.h"
#include "binary/symbols.h"

enum {
	MIN_TEXT = 2,
	MAX_TEXT = 400,
};

/* A module's code is read from its file, which spares a system call for each page. */
bool code_decode(struct program *program, uint64_t address, struct insn *insn)
{
	const struct module *module = program_module(program, address);
	const struct mapping *mapping;
	unsigned char bytes[INSN_MAX_LENGTH];
	size_t size;

	if (module) {
		struct cursor code = binary_cursor(module->binary, address - module->bias);

		return code.left && arch.decode(code.at, code.left, address, insn);
	}
	mapping = program_mapping(program, address);
	if (!mapping || !(mapping->prot & PROT_EXEC))
		return false;
	size = MIN(sizeof(bytes), mapping->end - address);
	return program_read(program, address, bytes, size) &&
	       arch.decode(bytes, size, address, insn);
}

const struct insn *code_at(struct program *program, uint64_t address)
{
	uint64_t *slot = table_slot(&program->instructions, address);
	struct insn insn, *kept;

	if (!*slot && code_decode(program, address, &insn)) {
		kept = program_alloc(program, sizeof(*kept));
		*kept = insn;
		*slot = (uint64_t)kept;
	}
	return (const struct insn *)*slot;
}

const struct insn *code_call_before(struct program *program, uint64_t address)
{
	/* Commonest first, since the tail of one call can read as a shorter one. */
	static const uint8_t lengths[] = { 5, 6, 3, 2, 4, 7, 8 };

	for (size_t i = 0; i < sizeof(lengths); i++) {
		const struct insn *call = code_at(program, address - lengths[i]);

		if (call && call->op == OP_CALL && call->next == address &&
		    (call->to.kind != OPERAND_CONSTANT || program_is_code(program, call->to.value)))
			return call;
	}
	return NULL;
}

static bool goes_through_slot(const struct insn *insn)
{
	return insn->to.kind == OPERAND_MEMORY && insn->to.reg == NO_REGISTER &&
	       insn->to.index == NO_REGISTER;
}

/* Until lazy binding has filled a slot, it points back into its own module. */
static uint64_t read_slot(struct program *program, const struct insn *insn)
{
	const struct module *module = program_module(program, insn->at);
	uint64_t target = program_word(program, insn->to.value);
	const char *name;

	if (module && target >= module->code->start && target < module->code->end) {
		name = symbol_imported(module->binary, insn->to.value - module->bias);
		if (name)
			return program_symbol(program, name);
	}
	return program_is_code(program, target) ? target : 0;
}

static uint64_t resolve(struct program *program, const struct insn *insn)
{
	const struct insn *stub;

	if (goes_through_slot(insn))
		return read_slot(program, insn);
	stub = code_at(program, insn->to.value);
	if (stub && stub->op == OP_NOP)
		stub = code_at(program, stub->next);
	if (stub && stub->op == OP_JUMP && goes_through_slot(stub))
		return read_slot(program, stub);
	return insn->to.value;
}

uint64_t code_target(struct program *program, const struct insn *insn)
{
	uint64_t target;

	if (insn->to.kind != OPERAND_CONSTANT && !goes_through_slot(insn))
		return 0;
	if (insn->op == OP_BRANCH)
		return insn->to.value;
	target = table_get(&program->targets, insn->to.value);
	if (!target) {
		target = resolve(program, insn);
		*table_slot(&program->targets, insn->to.value) = target;
	}
	return target;
}

bool code_is_tail_call(struct program *program, const struct insn *jump)
{
	struct module *module = program_module(program, jump->at);
	const struct cfi_rule *rule;
	struct function function;
	uint64_t target = jump->to.value;

	if (goes_through_slot(jump))
		return true;
	if (!module || !program_function(program, jump->at, &function))
		return jump->to.kind == OPERAND_CONSTANT && code_target(program, jump) != target;
	if (jump->to.kind == OPERAND_CONSTANT && target >= function.start && target < function.end)
		return false;
	rule = cfi_rule_at(module->binary, jump->at - module->bias);
	return rule && rule->cfa.base == arch.sp && rule->cfa.offset <= (int)sizeof(target);
}

size_t code_text_length(struct program *program, uint64_t address)
{
	const struct mapping *mapping = program_mapping(program, address);
	struct function function;
	size_t length = 0;
	char c;

	if (!mapping || mapping->prot & PROT_WRITE || !(mapping->flags & MAPPING_FILE) ||
	    (mapping->prot & PROT_EXEC && program_function(program, address, &function)))
		return 0;
	for (; length < MAX_TEXT && program_read(program, address + length, &c, 1) && c; length++)
		if (!isprint((unsigned char)c) && !isspace((unsigned char)c))
			return 0;
	return length < MIN_TEXT ? 0 : length;
}

bool code_is_sentence(struct program *program, uint64_t address)
{
	size_t length = code_text_length(program, address);
	char text[MAX_TEXT];

	return program_read(program, address, text, length) && memchr(text, ' ', length);
}
