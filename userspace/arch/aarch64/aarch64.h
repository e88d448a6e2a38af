/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARCH_AARCH64_H
#define ARCH_AARCH64_H

#include "arch/aarch64/numbers.h"
#include "arch/arch.h"

/* As much of the kernel's frame as rt_sigreturn reads. */
#define SIGFRAME_SIZE 1136

struct gadget a64_find_gadget(enum gadget_kind kind, const void *code, size_t size, uint64_t at);

void a64_sigframe_build(void *frame, const struct regs *regs, uint64_t blocked, uint64_t fpregs);
void a64_sigframe_parse(const void *frame, struct regs *regs, uint64_t *blocked);
size_t a64_sigframe_offset(int number);

#endif
