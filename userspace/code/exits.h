/* SPDX-License-Identifier: GPL-2.0-only */
/* Which functions never return, and what they do instead. */
#ifndef CODE_EXITS_H
#define CODE_EXITS_H

#include "process/program.h"

enum {
	EXIT_RETURNS = 1 << 0, /* never with another bit */
	EXIT_JUMPS = 1 << 1, /* by longjmp() or a C++ throw */
	EXIT_QUITS = 1 << 2,
	EXIT_ABORTS = 1 << 3,
	EXIT_UNKNOWN = 1 << 4,
};

/* The functions of the runtimes that leave by EXIT_JUMPS, ending with NULL. */
extern const char *const jumpers[];

/* The ways in which the function at @address leaves. An unknown function returns. */
unsigned int exits_of(struct program *program, uint64_t address);

static inline bool never_returns(struct program *program, uint64_t address)
{
	return !(exits_of(program, address) & EXIT_RETURNS);
}

/* Whether control cannot pass beyond @call. */
bool call_is_final(struct program *program, const struct insn *call);

#endif
