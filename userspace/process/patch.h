/* SPDX-License-Identifier: GPL-2.0-only */
/* A way out, lowered to registers and bytes. A trial and the resumed task run the same patch. */
#ifndef PROCESS_PATCH_H
#define PROCESS_PATCH_H

#include <stdint.h>

#include "arch/regs.h"

enum {
	PATCH_MAX_LOANS = 2,
	PATCH_MAX_WRITES = 8,
	PATCH_MAX_BYTES = 16384,
};

/*
 * Stack that is lent to the task: whole pages that become private, anonymous and writable before
 * the writes are made. They are either all unmapped, or all in a guard area with no access.
 */
struct patch_loan {
	uint64_t address, size;
};

/* Into private, writable memory, or just below the main stack, which then grows. */
struct patch_write {
	uint64_t address, size;
};

struct patch {
	/* Only the general registers, the pc, the sp and the arithmetic flags may have changed. */
	struct regs regs;
	uint64_t blocked; /* the thread's signal mask */
	unsigned int loan_count, write_count;
	struct patch_loan loans[PATCH_MAX_LOANS];
	struct patch_write writes[PATCH_MAX_WRITES];
	unsigned char bytes[PATCH_MAX_BYTES]; /* those of each write in turn */
};

#endif
