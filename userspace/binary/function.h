/* SPDX-License-Identifier: GPL-2.0-only */
/* A stripped file's functions, and their C++ exception tables, as .eh_frame describes them. */
#ifndef BINARY_FUNCTION_H
#define BINARY_FUNCTION_H

#include "binary/binary.h"

/* The part of a function that the compiler set aside as cold is a function of its own. */
struct function {
	uint64_t start, end;
	uint64_t exceptions; /* its language-specific data area, or 0 */
};

/* An FDE, with its CIE. */
struct description {
	struct function function;
	struct cursor common_rules, rules;
	uint64_t code_unit, return_column;
	int64_t data_unit;
	uint8_t address_encoding, exceptions_encoding;
	bool augmented, signal_frame;
};

struct function_entry {
	uint64_t start, description;
};

/* What an exception meets when it comes out of a call. */
enum landing {
	LANDING_NONE,
	LANDING_CLEANUP,
	LANDING_CATCH,
	LANDING_TERMINATE, /* the compiler assumed that nothing is thrown here */
};

/* Leaves @function alone if there is none. All of a function's code is in the file. */
bool function_find(struct binary *binary, uint64_t address, struct function *function);
bool function_describe(struct binary *binary, uint64_t address, struct description *description);
/* The function whose FDE precedes that of @address, or 0. GCC puts a cold part's after its own. */
uint64_t function_described_before(struct binary *binary, uint64_t address);
enum landing function_landing(const struct binary *binary, const struct function *function,
			      uint64_t address);

#endif
