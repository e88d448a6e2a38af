/* SPDX-License-Identifier: GPL-2.0-only */
/* The task's instructions, and where its calls lead. */
#ifndef CODE_CODE_H
#define CODE_CODE_H

#include "process/program.h"

/* For a pass that sees each instruction once. */
bool code_decode(struct program *program, uint64_t address, struct insn *insn);
/* NULL if there is none. It lives as long as @program. */
const struct insn *code_at(struct program *program, uint64_t address);
/* The call that returns to @address, or NULL. */
const struct insn *code_call_before(struct program *program, uint64_t address);
/* Where a call, jump or branch leads, looking through the PLT. 0 if it is computed. */
uint64_t code_target(struct program *program, const struct insn *insn);
/* Whether a jump is made with the function's frame gone, so that it is a call in all but name. */
bool code_is_tail_call(struct program *program, const struct insn *jump);

enum first_use {
	USE_UNSEEN,
	USE_READS,
	USE_OVERWRITES,
};

/* What the start of @function is seen to do with the value in @reg. */
enum first_use code_first_use(struct program *program, uint64_t function, int reg);

/* The length of the constant, printable string at @address; 0 if there is none. */
size_t code_text_length(struct program *program, uint64_t address);

/* Whether that string has more than one word. */
bool code_is_sentence(struct program *program, uint64_t address);

static inline bool insn_stops(const struct insn *insn)
{
	return insn->op == OP_TRAP || insn->op == OP_HALT;
}

#endif
