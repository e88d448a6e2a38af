/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ARCH_X86_64_H
#define ARCH_X86_64_H

#include "arch/arch.h"

/* DWARF's numbers, from the System V ABI for AMD64. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP,
	XMM0,
};

/* The kernel's struct ucontext, and then its siginfo. */
#define SIGFRAME_SIZE (304 + sizeof(siginfo_t))

bool x86_decode(const void *code, size_t size, uint64_t at, struct insn *insn);
void x86_syscall_normalise(struct system_call *call);

void x86_sigframe_build(void *frame, const struct regs *regs, uint64_t blocked, uint64_t fpregs);
void x86_sigframe_parse(const void *frame, struct regs *regs, uint64_t *blocked);
size_t x86_sigframe_offset(int number);
bool x86_fpregs_controls(void *fpregs);

#endif
