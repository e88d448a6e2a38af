/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The formulas with which a profile says where an engine keeps things, such as
 * "u32[self + 20] >> 24 & 15". The operators are C's, with C's precedence, on unsigned 64-bit
 * numbers. This file uses no libc, because the tracer has none.
 */
#ifndef LOCALIZE_FORMULA_H
#define LOCALIZE_FORMULA_H

#include <stdbool.h>
#include <stdint.h>

#define FORMULA_MAX_TERMS 64

enum formula_variable {
	VAR_SELF,
	VAR_VALUE,
	VAR_RESULT,
	VAR_ARG0,
	VAR_ARG1,
	VAR_ARG2,
	VAR_COUNT,
};

/* Zeroed, it is a formula whose value is 0. */
struct formula {
	struct formula_term {
		uint8_t operation;
		uint8_t operands[3];
		uint64_t number;
	} terms[FORMULA_MAX_TERMS];
	unsigned int count;
};

struct formula_scope {
	uint64_t variables[VAR_COUNT];
	/* Reads memory. Without it, every load gives 0. */
	uint64_t (*load)(uint64_t address, unsigned int size, void *context);
	void *context;
};

/* Returns NULL, or the place in @text at which it stops being a formula. */
const char *formula_parse(struct formula *formula, const char *text);
uint64_t formula_evaluate(const struct formula *formula, const struct formula_scope *scope);

#endif
