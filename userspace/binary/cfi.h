/* SPDX-License-Identifier: GPL-2.0-only */
/* How to get from a frame to its caller, reduced to what compilers and glibc emit. */
#ifndef BINARY_CFI_H
#define BINARY_CFI_H

#include "binary/binary.h"

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_SAME, /* still in its register */
	PLACE_VALUE, /* is @base + @offset */
	PLACE_MEMORY, /* is stored at @base + @offset */
};

enum {
	PLACE_CFA = -1
};

struct place {
	uint8_t kind;
	int8_t base; /* a register, or PLACE_CFA */
	int32_t offset;
};

struct cfi_rule {
	bool found;
	bool signal_frame;
	bool outermost;
	struct place cfa; /* the caller's stack pointer */
	struct place regs[ARCH_REGISTERS];
};

/* The rule at @address, or NULL. It lives as long as @binary. */
const struct cfi_rule *cfi_rule_at(struct binary *binary, uint64_t address);

#endif
