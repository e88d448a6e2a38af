/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARCH_X86_64_REGS_H
#define ARCH_X86_64_REGS_H

#include <sys/user.h>

enum {
	ARCH_REGISTERS = 17, /* the general ones, and the pc */
};

struct regs {
	struct user_regs_struct user;
};

#define ARCH_MODULE_REGS_SIZE sizeof(struct regs)

#endif
