// SPDX-License-Identifier: GPL-2.0-only
/* A crashed program's file: its notes, symbols, functions, exception tables and CFI. */
#include <assert.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "binary/cfi.h"
#include "binary/function.h"
#include "binary/symbols.h"

enum {
	PLACES = 24
};

static void ask_about(struct binary *binary, uint64_t address)
{
	struct function function;
	uint64_t offset;

	if (function_find(binary, address, &function)) {
		assert(address >= function.start && address < function.end);
		assert(function.end - function.start <= binary->image_size);
		function_landing(binary, &function, address);
		function_described_before(binary, address);
	}
	cfi_rule_at(binary, address);
	symbol_at(binary, address, &offset);
	symbol_imported(binary, address & -8UL);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	char *image = xmemdup(data, size, size + 1);
	struct binary *binary;

	elf_version(EV_CURRENT);
	binary = binary_from_elf(elf_memory(image, size));
	if (binary) {
		for (unsigned int i = 0; i < binary->segment_count * PLACES; i++) {
			const struct segment *segment = &binary->segments[i / PLACES];

			ask_about(binary, segment->address + segment->size / PLACES * (i % PLACES));
		}
		symbol_find(binary, "fail");
		symbol_is_needed(binary, "longjmp");
		binary_gadget(binary, GADGET_PIVOT);
		binary_free(binary);
	}
	free(image);
	return 0;
}
