/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARCH_AARCH64_REGS_H
#define ARCH_AARCH64_REGS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

enum {
	ARCH_REGISTERS = 41, /* the general ones, the sp, the pc, and d8 to d15 */
};

struct regs {
	struct user_regs_struct user;
	uint64_t thread_pointer;
	int syscall; /* the number of the call that it is in, or -1 */
	/* The floating-point state that calls preserve. */
	uint32_t fpcr;
	uint64_t saved_vectors[8];
};

#define ARCH_MODULE_REGS_SIZE offsetof(struct regs, syscall)

#endif
