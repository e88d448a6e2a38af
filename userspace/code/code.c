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
	MAX_STUB = 6, /* instructions */
	MAX_PROLOGUE = 24,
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
	for (const uint8_t *size = arch.call_sizes; *size; size++) {
		const struct insn *call = code_at(program, address - *size);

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
static uint64_t read_slot(struct program *program, uint64_t user, uint64_t slot)
{
	const struct module *module = program_module(program, user);
	uint64_t target = program_word(program, slot);
	const char *name;

	if (module && target >= module->code->start && target < module->code->end) {
		name = symbol_imported(module->binary, slot - module->bias);
		if (name)
			return program_symbol(program, name);
	}
	return program_is_code(program, target) ? target : 0;
}

static bool writes_argument(const struct insn *insn)
{
	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		if (insn->writes & 1UL << arch.arguments[i])
			return true;
	return false;
}

/* The slot that a stub at @at jumps through, or 0. It may first put the slot's page in a register. */
static uint64_t slot_of_stub(struct program *program, uint64_t at)
{
	const struct insn *insn, *page = NULL, *load = NULL;

	for (int i = 0; i < MAX_STUB && (insn = code_at(program, at)) && !writes_argument(insn);
	     i++, at = insn->next) {
		bool moves = insn->op == OP_MOVE && insn->to.kind == OPERAND_REGISTER;

		if (insn->op == OP_JUMP && goes_through_slot(insn))
			return insn->to.value;
		if (insn->op == OP_JUMP && load && insn->to.kind == OPERAND_REGISTER &&
		    insn->to.reg == load->to.reg)
			return page->from.value + load->from.value;
		if (moves && !page && insn->from.kind == OPERAND_CONSTANT)
			page = insn;
		else if (moves && page && insn->from.kind == OPERAND_MEMORY &&
			 insn->from.reg == page->to.reg)
			load = insn;
		else if (insn->op != OP_NOP && !(insn->op == OP_ADD && load))
			break;
	}
	return 0;
}

static uint64_t resolve(struct program *program, const struct insn *insn)
{
	uint64_t slot;

	if (goes_through_slot(insn))
		return read_slot(program, insn->at, insn->to.value);
	slot = slot_of_stub(program, insn->to.value);
	return slot ? read_slot(program, insn->to.value, slot) : (uint64_t)insn->to.value;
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
	return rule && rule->cfa.base == arch.sp && rule->cfa.offset <= (int)call_push_size();
}

enum first_use code_first_use(struct program *program, uint64_t function, int reg)
{
	const struct insn *insn;
	bool branched = false;

	for (int i = 0; i < MAX_PROLOGUE && (insn = code_at(program, function)); i++) {
		const struct operand *memory = insn_memory(insn);
		bool leaves = insn->op == OP_CALL || insn->op == OP_JUMP;

		if (insn->reads & 1UL << reg ||
		    (memory && (memory->reg == reg || memory->index == reg)))
			return USE_READS;
		if (insn->op == OP_SYSCALL || insn->op >= OP_RETURN)
			break;
		if (insn->writes & 1UL << reg)
			return branched ? USE_UNSEEN : USE_OVERWRITES;
		branched |= insn->op == OP_BRANCH;
		function = leaves ? code_target(program, insn) : insn->next;
	}
	return USE_UNSEEN;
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
