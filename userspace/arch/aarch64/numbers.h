/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARCH_AARCH64_NUMBERS_H
#define ARCH_AARCH64_NUMBERS_H

/* Up to the pc these are DWARF's, from "DWARF for the Arm 64-bit Architecture". */
enum {
	X0,
	X1,
	X2,
	X3,
	X4,
	X5,
	X8 = 8,
	X19 = 19,
	FP = 29,
	LR,
	SP,
	PC,
	D8,
	D15 = D8 + 7,
	V0, /* only in masks */
};

enum {
	INSN_SIZE = 4,
	FIRST_SAVED_VECTOR = 8,
};

#endif
