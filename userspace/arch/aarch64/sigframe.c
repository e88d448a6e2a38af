// SPDX-License-Identifier: GPL-2.0-only
/* The frame that rt_sigreturn reads. glibc's ucontext_t is the kernel's. */
#include <string.h>
#include <ucontext.h>

#include "arch/aarch64/aarch64.h"

/* The kernel writes the record of the vectors first. One of zeroes ends the list. */
struct sigframe {
	siginfo_t info;
	unsigned long flags, link;
	stack_t stack;
	sigset_t blocked;
	struct {
		uint64_t fault_address;
		uint64_t regs[PC + 1], pstate;
	} __attribute__((aligned(16))) machine;
	struct fpsimd_context vectors;
	struct _aarch64_ctx end;
};

_Static_assert(offsetof(struct sigframe, vectors) ==
		       sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.__reserved),
	       "the kernel's layout");
_Static_assert(sizeof(struct sigframe) == SIGFRAME_SIZE, "the size in the table");

size_t a64_sigframe_offset(int number)
{
	if (number < D8)
		return offsetof(struct sigframe, machine.regs) + number * sizeof(uint64_t);
	return offsetof(struct sigframe, vectors.vregs) +
	       (FIRST_SAVED_VECTOR + number - D8) * sizeof(__uint128_t);
}

void a64_sigframe_build(void *frame, const struct regs *regs, uint64_t blocked, uint64_t fpregs)
{
	struct sigframe built = {
		/* rt_sigreturn ignores an alternate stack with bad flags, and keeps the present one. */
		.stack.ss_flags = SS_ONSTACK | SS_DISABLE,
		.machine.pstate = regs->user.pstate,
		.vectors = { { FPSIMD_MAGIC, sizeof(built.vectors) }, .fpcr = regs->fpcr },
	};

	memcpy(&built.blocked, &blocked, sizeof(blocked));
	for (int i = 0; i < ARCH_REGISTERS; i++)
		memcpy((char *)&built + a64_sigframe_offset(i), &(uint64_t){ arch.get(regs, i) },
		       sizeof(uint64_t));
	memcpy(frame, &built, sizeof(built));
}

void a64_sigframe_parse(const void *frame, struct regs *regs, uint64_t *blocked)
{
	struct sigframe read;

	memcpy(&read, frame, sizeof(read));
	for (int i = 0; i <= PC; i++)
		arch.set(regs, i, read.machine.regs[i]);
	for (int i = D8; i <= D15; i++)
		arch.set(regs, i, read.vectors.vregs[FIRST_SAVED_VECTOR + i - D8]);
	regs->fpcr = read.vectors.fpcr;
	memcpy(blocked, &read.blocked, sizeof(*blocked));
}
