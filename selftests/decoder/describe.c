// SPDX-License-Identifier: GPL-2.0-only
/* Reads an address and a word of A64 on each line, and prints what the decoder makes of them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/aarch64/decode.h"

static void print_operand(const struct operand *operand)
{
	printf(" %d %d %d %d %d %" PRId64, operand->kind, operand->size, operand->reg,
	       operand->index, operand->scale, operand->value);
}

int main(void)
{
	char line[64], *rest;

	while (fgets(line, sizeof(line), stdin)) {
		uint64_t at = strtoull(line, &rest, 16);
		uint32_t word = strtoul(rest, NULL, 16);
		struct insn insn;

		if (a64_decode(&word, sizeof(word), at, &insn)) {
			printf("%d %" PRIu64 " %" PRIu64 " %d %d %d %d %d %d", insn.op, insn.reads,
			       insn.writes, insn.advance, insn.condition, insn.negated,
			       insn.sets_flags, insn.stores, insn.exchanges);
			print_operand(&insn.to);
			print_operand(&insn.left);
			print_operand(&insn.from);
			print_operand(&insn.second);
		}
		putchar('\n');
	}
	return 0;
}
