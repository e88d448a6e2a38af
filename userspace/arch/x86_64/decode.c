// SPDX-License-Identifier: GPL-2.0-only
/* From Zydis's instructions to ours. */
#include "arch/x86_64/x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
	MEMOS = 1021, /* a prime, so that a remainder spreads the keys */
	MEMO_KEY = 0xffffff, /* the first three bytes */
};

static int number_of(ZydisRegister reg)
{
	static const int8_t general[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
					  R8,  R9,  R10, R11, R12, R13, R14, R15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return general[whole - ZYDIS_REGISTER_RAX];
	return whole == ZYDIS_REGISTER_ZMM0 ? XMM0 : NO_REGISTER;
}

static int general_number_of(ZydisRegister reg)
{
	int number = number_of(reg);

	return number == XMM0 ? NO_REGISTER : number;
}

/* A thread's control block has its own address in its first word, and again in its third. */
static bool is_thread_pointer(const ZydisDecodedOperandMem *mem)
{
	return mem->segment == ZYDIS_REGISTER_FS && !mem->base && !mem->index &&
	       (!mem->disp.value || mem->disp.value == 2 * sizeof(uint64_t));
}

static struct operand convert(const ZydisDecodedOperand *from, uint64_t next)
{
	struct operand to = { OPERAND_OPAQUE, from->size / 8, NO_REGISTER, NO_REGISTER };
	ZydisRegister reg = from->reg.value;

	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		to.kind = OPERAND_CONSTANT;
		to.value = from->imm.value.s + (from->imm.is_relative ? next : 0);
	} else if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		to.reg = general_number_of(reg);
		if (to.reg != NO_REGISTER && (reg < ZYDIS_REGISTER_AH || reg > ZYDIS_REGISTER_BH))
			to.kind = OPERAND_REGISTER;
	} else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY && is_thread_pointer(&from->mem)) {
		to.kind = OPERAND_THREAD;
	} else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		   from->mem.segment != ZYDIS_REGISTER_FS &&
		   from->mem.segment != ZYDIS_REGISTER_GS) {
		to.kind = OPERAND_MEMORY;
		to.reg = general_number_of(from->mem.base);
		to.index = general_number_of(from->mem.index);
		to.scale = from->mem.scale;
		to.value = from->mem.disp.value + (from->mem.base == ZYDIS_REGISTER_RIP ? next : 0);
	}
	return to;
}

static enum op op_by_category(const ZydisDecodedInstruction *x86)
{
	switch (x86->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return OP_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return OP_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return OP_BRANCH;
	case ZYDIS_CATEGORY_RET:
		return OP_RETURN;
	case ZYDIS_CATEGORY_SETCC:
		return OP_SET;
	case ZYDIS_CATEGORY_CMOV:
		return OP_SELECT;
	case ZYDIS_CATEGORY_PREFETCH:
		return OP_NOP;
	default:
		return OP_OTHER;
	}
}

static enum op op_of(const ZydisDecodedInstruction *x86)
{
	static const uint8_t ops[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
		[ZYDIS_MNEMONIC_NOP] = OP_NOP,
		[ZYDIS_MNEMONIC_ENDBR64] = OP_NOP,
		[ZYDIS_MNEMONIC_MOV] = OP_MOVE,
		[ZYDIS_MNEMONIC_MOVZX] = OP_MOVE,
		[ZYDIS_MNEMONIC_MOVSX] = OP_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_MOVSXD] = OP_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_CDQE] = OP_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_CWDE] = OP_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_LEA] = OP_ADDRESS,
		[ZYDIS_MNEMONIC_ADD] = OP_ADD,
		[ZYDIS_MNEMONIC_INC] = OP_ADD,
		[ZYDIS_MNEMONIC_SUB] = OP_SUB,
		[ZYDIS_MNEMONIC_DEC] = OP_SUB,
		[ZYDIS_MNEMONIC_AND] = OP_AND,
		[ZYDIS_MNEMONIC_OR] = OP_OR,
		[ZYDIS_MNEMONIC_XOR] = OP_XOR,
		[ZYDIS_MNEMONIC_SHL] = OP_SHL,
		[ZYDIS_MNEMONIC_SHR] = OP_SHR,
		[ZYDIS_MNEMONIC_SAR] = OP_SAR,
		[ZYDIS_MNEMONIC_NEG] = OP_NEG,
		[ZYDIS_MNEMONIC_NOT] = OP_NOT,
		[ZYDIS_MNEMONIC_CMP] = OP_COMPARE,
		[ZYDIS_MNEMONIC_TEST] = OP_TEST,
		[ZYDIS_MNEMONIC_PUSH] = OP_PUSH,
		[ZYDIS_MNEMONIC_POP] = OP_POP,
		[ZYDIS_MNEMONIC_LEAVE] = OP_LEAVE,
		[ZYDIS_MNEMONIC_SYSCALL] = OP_SYSCALL,
		[ZYDIS_MNEMONIC_UD2] = OP_TRAP,
		[ZYDIS_MNEMONIC_UD1] = OP_HALT,
		[ZYDIS_MNEMONIC_HLT] = OP_HALT,
		[ZYDIS_MNEMONIC_INT3] = OP_HALT,
	};

	return ops[x86->mnemonic] ?: op_by_category(x86);
}

/* The low four bits of jcc, setcc and cmovcc are a condition and its negation. */
static void set_condition(struct insn *insn, const ZydisDecodedInstruction *x86)
{
	static const uint8_t conditions[] = {
		CONDITION_UNKNOWN,  CONDITION_BELOW,   CONDITION_EQUAL, CONDITION_BELOW_EQUAL,
		CONDITION_NEGATIVE, CONDITION_UNKNOWN, CONDITION_LESS,	CONDITION_LESS_EQUAL,
	};
	bool counts_rcx = x86->opcode >= 0xe0;

	if (counts_rcx)
		return;
	insn->condition = conditions[x86->opcode >> 1 & 7];
	insn->negated = x86->opcode & 1;
}

/* Instructions whose result does not depend on the registers that they name. */
static void fold_idiom(struct insn *insn, const ZydisDecodedInstruction *x86,
		       const ZydisDecodedOperand *operands)
{
	if (x86->operand_count < 2 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	bool same = operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operands[0].reg.value == operands[1].reg.value;
	bool all_ones = insn->from.kind == OPERAND_CONSTANT && insn->from.value == -1;

	if ((same && (insn->op == OP_XOR || insn->op == OP_SUB)) ||
	    (all_ones && insn->op == OP_OR)) {
		insn->op = OP_MOVE;
		insn->from = (struct operand){ OPERAND_CONSTANT, .value = same ? 0 : -1 };
	} else if (same && x86->mnemonic == ZYDIS_MNEMONIC_SBB) {
		insn->op = OP_MASK;
		insn->condition = CONDITION_BELOW;
	} else if (!same ||
		   (x86->mnemonic != ZYDIS_MNEMONIC_PXOR && x86->mnemonic != ZYDIS_MNEMONIC_XORPS &&
		    x86->mnemonic != ZYDIS_MNEMONIC_XORPD)) {
		return;
	}
	insn->reads = 0;
}

static void note_registers(struct insn *insn, const ZydisDecodedOperand *operand)
{
	int number;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	number = number_of(operand->reg.value);
	if (number == NO_REGISTER)
		return;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		insn->reads |= 1UL << number;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		insn->writes |= 1UL << number;
}

/* Sets *@portable if the result holds for these bytes at any address. */
static bool decode(const void *code, size_t size, uint64_t at, struct insn *insn, bool *portable)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisAccessedFlags *flags;
	ZydisDecodedInstruction x86;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &x86, operands)))
		return false;

	*insn = (struct insn){ .at = at, .next = at + x86.length, .op = op_of(&x86) };
	*portable = !(x86.attributes & ZYDIS_ATTRIB_IS_RELATIVE);
	if (insn->op == OP_NOP || insn->op == OP_RETURN)
		return true;
	for (int i = 0; i < x86.operand_count; i++)
		note_registers(insn, &operands[i]);
	if (x86.operand_count > 0) {
		insn->to = insn->left = convert(&operands[0], insn->next);
		insn->stores = operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
			       operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	}
	if (x86.mnemonic == ZYDIS_MNEMONIC_INC || x86.mnemonic == ZYDIS_MNEMONIC_DEC)
		insn->from = (struct operand){ OPERAND_CONSTANT, .value = 1 };
	else if (x86.operand_count > 1 && insn->op < OP_PUSH)
		insn->from = convert(&operands[1], insn->next);
	if (insn->op == OP_BRANCH || insn->op == OP_SET || insn->op == OP_SELECT)
		set_condition(insn, &x86);

	flags = x86.cpu_flags;
	insn->sets_flags = flags && (flags->modified | flags->set_0 | flags->undefined);
	insn->counts = x86.attributes & ZYDIS_ATTRIB_HAS_LOCK && insn->op != OP_OTHER;
	insn->exchanges = insn->stores && (insn->counts || x86.mnemonic == ZYDIS_MNEMONIC_XCHG ||
					   x86.mnemonic == ZYDIS_MNEMONIC_CMPXCHG);
	fold_idiom(insn, &x86, operands);
	return true;
}

/*
 * Compilers emit the same few instructions over and over, and no instruction is the start of
 * another. So bytes that begin as a remembered instruction does are that instruction.
 */
bool x86_decode(const void *code, size_t size, uint64_t at, struct insn *insn)
{
	static struct memo {
		uint64_t bytes;
		struct insn insn; /* at address 0; it has no length while the slot is empty */
	} memos[MEMOS];
	struct memo *memo;
	bool portable;
	uint64_t bytes;

	if (size < sizeof(bytes))
		return decode(code, size, at, insn, &portable);
	memcpy(&bytes, code, sizeof(bytes));
	memo = &memos[(bytes & MEMO_KEY) % MEMOS];
	if (memo->insn.next && !((bytes ^ memo->bytes) << 8 * (sizeof(bytes) - memo->insn.next))) {
		*insn = memo->insn;
		insn->at = at;
		insn->next += at;
		return true;
	}
	if (!decode(code, size, at, insn, &portable))
		return false;
	if (portable && insn->next - at <= sizeof(bytes)) {
		*memo = (struct memo){ bytes, *insn };
		memo->insn.next -= at;
	}
	return true;
}
