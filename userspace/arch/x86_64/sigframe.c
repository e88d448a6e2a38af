// SPDX-License-Identifier: GPL-2.0-only
/* The frame that rt_sigreturn reads. glibc's ucontext_t begins as the kernel's does. */
#include "arch/x86_64/x86_64.h"

#include <string.h>
#include <ucontext.h>

enum {
	UC_SIZE = SIGFRAME_SIZE - sizeof(siginfo_t),
	DEFAULT_CWD = 0x37f,
	DEFAULT_MXCSR = 0x1f80,
	MXCSR_STATUS = 0x3f,
};

static const int slots[ARCH_REGISTERS] = {
	REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
	REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
};

size_t x86_sigframe_offset(int number)
{
	return offsetof(ucontext_t, uc_mcontext.gregs) + slots[number] * sizeof(greg_t);
}

void x86_sigframe_build(void *frame, const struct regs *regs, uint64_t blocked, uint64_t fpregs)
{
	/* rt_sigreturn ignores an alternate stack with bad flags, and so keeps the present one. */
	ucontext_t context = { .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE };
	greg_t *gregs = context.uc_mcontext.gregs;

	for (int i = 0; i < ARCH_REGISTERS; i++)
		gregs[slots[i]] = arch.get(regs, i);
	gregs[REG_EFL] = regs->user.eflags;
	gregs[REG_CSGSFS] = regs->user.cs | regs->user.ss << 48;
	context.uc_mcontext.fpregs = (fpregset_t)fpregs;
	memcpy(&context.uc_sigmask, &blocked, sizeof(blocked));
	memcpy(frame, &context, UC_SIZE);
	memset((char *)frame + UC_SIZE, 0, sizeof(siginfo_t));
}

void x86_sigframe_parse(const void *frame, struct regs *regs, uint64_t *blocked)
{
	ucontext_t context;
	const greg_t *gregs = context.uc_mcontext.gregs;

	memcpy(&context, frame, UC_SIZE);
	for (int i = 0; i < ARCH_REGISTERS; i++)
		arch.set(regs, i, gregs[slots[i]]);
	memcpy(blocked, &context.uc_sigmask, sizeof(*blocked));
}

bool x86_fpregs_controls(void *fpregs)
{
	struct user_fpregs_struct was, now = { 0 };

	memcpy(&was, fpregs, sizeof(was));
	now.cwd = was.cwd;
	now.mxcsr = was.mxcsr & ~MXCSR_STATUS;
	memcpy(fpregs, &now, sizeof(now));
	return now.cwd != DEFAULT_CWD || now.mxcsr != DEFAULT_MXCSR;
}
