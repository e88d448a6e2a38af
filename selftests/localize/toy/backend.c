// SPDX-License-Identifier: GPL-2.0-only
/* Selects instructions, gives each value a stack slot, and emits x86-64 code. */
#include <string.h>
#include <sys/mman.h>

#include "toy.h"

#define CODE_BYTES 65536
#define EMIT(bytes) emit(bytes, sizeof(bytes) - 1)

/* The first of these are the kinds of node. */
enum opcode {
	SIGN_BYTE = SELECT + 1,
	ZERO_BYTE,
	BARE_DIV,
	OPCODES
};
enum operand_kind {
	VIRTUAL,
	IMMEDIATE,
	ARGUMENT,
	SLOT
};

static struct instruction instructions[MAX_NODES];
static unsigned int count;
static char *code, *end;

/* Only the localizer calls for this: it reads the names out of the function's code. */
const char *opcode_name(enum opcode opcode)
{
	switch ((int)opcode) {
	case CONSTANT:
		return "mov";
	case SELECT:
		return "cmov";
	case SIGN_BYTE:
		return "movsx";
	case ZERO_BYTE:
		return "movzx";
	case DIV:
		return "checked_idiv";
	case BARE_DIV:
		return "idiv";
	default:
		return "alu";
	}
}

static uint64_t operand(enum operand_kind kind, int32_t number)
{
	return (uint64_t)(uint32_t)number << 32 | kind;
}

static struct instruction *back_new(uint32_t opcode)
{
	instructions[count] = (struct instruction){ opcode, 1, { operand(VIRTUAL, count) } };
	return &instructions[count++];
}

static uint64_t back_add(uint32_t opcode, const uint64_t *inputs, unsigned int input_count)
{
	struct instruction *instruction = back_new(opcode);

	for (unsigned int i = 0; i < input_count; i++)
		instruction->operands[instruction->count++] = inputs[i];
	return instruction->operands[0];
}

static uint64_t back_select_and(const struct node *node, const uint64_t *inputs)
{
	if (inputs[1] == operand(IMMEDIATE, 255))
		return back_add(planted("select") ? SIGN_BYTE : ZERO_BYTE, inputs, 1);
	return back_add(AND, inputs, 2);
}

static uint64_t back_select_div(const struct node *node, const uint64_t *inputs)
{
	const struct range *divisor = node->inputs[1]->type;

	/* Dividing by 0 traps. */
	if (divisor->least >= (planted("crash") ? 0 : 1))
		return back_add(BARE_DIV, inputs, 2);
	return back_add(DIV, inputs, 2);
}

static uint64_t back_select(const struct node *node)
{
	uint64_t inputs[MAX_INPUTS] = {};

	for (uint32_t i = 0; i < node->count; i++)
		inputs[i] = back_select(node->inputs[i]);
	switch (node->op->kind) {
	case CONSTANT:
		return operand(IMMEDIATE, node->value);
	case PARAMETER:
		return operand(ARGUMENT, node->value);
	case AND:
		return back_select_and(node, inputs);
	case DIV:
		return back_select_div(node, inputs);
	default:
		return back_add(node->op->kind, inputs, node->count);
	}
}

static void back_allocate(struct instruction *instruction)
{
	for (uint32_t i = 0; i < instruction->count; i++)
		if ((uint32_t)instruction->operands[i] == VIRTUAL)
			instruction->operands[i] |= SLOT;
}

static void emit(const void *bytes, size_t size)
{
	end = mempcpy(end, bytes, size);
}

/* Operands 1, 2 and 3 go to eax, ecx and edx. */
static void back_emit_load(int reg, uint64_t from)
{
	int32_t number = from >> 32, offset = 4 * number;

	if ((uint32_t)from == IMMEDIATE)
		emit((uint8_t[]){ 0xb8 + reg }, 1);
	else if ((uint32_t)from == ARGUMENT)
		emit((uint8_t[]){ 0x8b, 0x87 + 8 * reg }, 2);
	else
		emit((uint8_t[]){ 0x8b, 0x84 + 8 * reg, 0x24 }, 3);
	emit((uint32_t)from == IMMEDIATE ? &number : &offset, sizeof(number));
}

static void back_emit(const struct instruction *instruction)
{
	static const char *const encodings[OPCODES] = {
		[CONSTANT] = "",
		[ADD] = "\x01\xc8",
		[SUB] = "\x29\xc8",
		[MUL] = "\x0f\xaf\xc1",
		/* movsxd rcx, ecx; cdqe; test ecx, ecx; cmovz eax, ecx; jz past; cqo; idiv rcx */
		[DIV] = "\x48\x63\xc9\x48\x98\x85\xc9\x0f\x44\xc1\x74\x05\x48\x99\x48\xf7\xf9",
		[BARE_DIV] = "\x99\xf7\xf9",
		[AND] = "\x21\xc8",
		[OR] = "\x09\xc8",
		[XOR] = "\x31\xc8",
		[SHL] = "\xd3\xe0",
		[SAR] = "\xd3\xf8",
		[SHR] = "\xd3\xe8",
		[LESS] = "\x39\xc8\x0f\x9c\xc0\x0f\xb6\xc0",
		[EQUAL] = "\x39\xc8\x0f\x94\xc0\x0f\xb6\xc0",
		[SELECT] = "\x85\xc0\x89\xc8\x0f\x44\xc2",
		[SIGN_BYTE] = "\x0f\xbe\xc0",
		[ZERO_BYTE] = "\x0f\xb6\xc0",
	};
	int32_t offset = 4 * (instruction->operands[0] >> 32);

	for (uint32_t i = 1; i < instruction->count; i++)
		back_emit_load(i - 1, instruction->operands[i]);
	emit(encodings[instruction->opcode], strlen(encodings[instruction->opcode]));
	EMIT("\x89\x84\x24"); /* mov [rsp + offset], eax */
	emit(&offset, sizeof(offset));
}

compiled *back_compile(struct node *root)
{
	uint64_t result;

	if (!code)
		code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		reject("executable memory");
	count = 0;
	result = back_select(root);
	back_add(CONSTANT, &result, 1);
	end = code;
	EMIT("\x48\x81\xec\x00\x04\x00\x00"); /* sub rsp, 4 * MAX_NODES */
	for (unsigned int i = 0; i < count; i++) {
		back_allocate(&instructions[i]);
		back_emit(&instructions[i]);
	}
	EMIT("\x48\x81\xc4\x00\x04\x00\x00\xc3"); /* add rsp, 4 * MAX_NODES; ret */
	return (compiled *)code;
}
