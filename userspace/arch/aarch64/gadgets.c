// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compilers end a function with no one sequence, so the store and the pivot are found by their
 * shape. An ending that authenticates its return address is of no use: we cannot sign one.
 */
#include <string.h>

#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/decode.h"

#define RET 0xd65f03c0U
#define SVC 0xd4000001U
#define MOV_X8_SIGRETURN 0xd2801168U
#define MOV_SP_FP 0x910003bfU
#define STR_X0_AT_X19 0xf9000260U /* with an offset */
#define LDR_X19_AT_SP 0xf94003f3U /* with an offset */
#define POP_FP_LR 0xa8c07bfdU /* with a size */
#define OFFSET 0x003ffc00U
#define SIZE 0x001f8000U /* those that are not negative */

enum {
	LONGEST = 4
};

static unsigned int offset_of(uint32_t word)
{
	return bits(word, 21, 10) * sizeof(uint64_t);
}

/* How many bytes it pops, if @words are the end of a function. */
static unsigned int ending(const uint32_t *words)
{
	return (words[0] & ~SIZE) == POP_FP_LR && words[1] == RET ?
		       bits(words[0], 20, 15) * sizeof(uint64_t) :
		       0;
}

static bool match(enum gadget_kind kind, const uint32_t words[LONGEST], struct gadget *gadget)
{
	switch (kind) {
	case GADGET_SIGRETURN:
		return words[0] == MOV_X8_SIGRETURN && words[1] == SVC;
	case GADGET_SYSCALL:
		return words[0] == SVC && words[1] == RET;
	case GADGET_STORE:
		if ((words[0] & ~OFFSET) != STR_X0_AT_X19 || (words[1] & ~OFFSET) != LDR_X19_AT_SP)
			return false;
		gadget->displacement = offset_of(words[0]);
		gadget->register_at = offset_of(words[1]);
		gadget->pops = ending(words + 2);
		return gadget->register_at >= 2 * sizeof(uint64_t) &&
		       gadget->register_at < gadget->pops;
	default:
		gadget->pops = words[0] == MOV_SP_FP ? ending(words + 1) : 0;
		return gadget->pops;
	}
}

/* A store with no displacement can be a step of its own, so that is the best. */
struct gadget a64_find_gadget(enum gadget_kind kind, const void *code, size_t size, uint64_t at)
{
	struct gadget best = { 0 };

	for (size_t i = -at % INSN_SIZE; i + LONGEST * INSN_SIZE <= size; i += INSN_SIZE) {
		struct gadget found = { at + i };
		uint32_t words[LONGEST];

		memcpy(words, (const char *)code + i, sizeof(words));
		if (!match(kind, words, &found))
			continue;
		best = found;
		if (!best.displacement)
			break;
	}
	return best;
}
