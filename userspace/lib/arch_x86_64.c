// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/arch.h"

/* The psABI's DWARF numbers for the registers that a call preserves. */
enum {
	DWARF_RBX = 3,
	DWARF_RBP = 6,
	DWARF_R12 = 12,
	DWARF_R13,
	DWARF_R14,
	DWARF_R15,
};

const bool arch_traps_by_sigtrap = false;

void arch_relax(void)
{
	__builtin_ia32_pause();
}

uintptr_t arch_untag(const void *pointer)
{
	return (uintptr_t)pointer;
}

uintptr_t arch_context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t arch_context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

/* The kernel's struct rt_sigframe is a return address and then the context. */
const ucontext_t *arch_signal_context(uintptr_t sp)
{
	return (const ucontext_t *)sp;
}

void arch_restore_float_control(const ucontext_t *context)
{
	const struct _libc_fpstate *state = context->uc_mcontext.fpregs;

	if (state)
		__asm__ volatile("fldcw %0; ldmxcsr %1" : : "m"(state->cwd), "m"(state->mxcsr));
}

void arch_call_from(struct _Unwind_Context *frame, void (*function)(void))
{
	const uintptr_t saved[] = {
		_Unwind_GetGR(frame, DWARF_RBX), _Unwind_GetGR(frame, DWARF_RBP),
		_Unwind_GetGR(frame, DWARF_R12), _Unwind_GetGR(frame, DWARF_R13),
		_Unwind_GetGR(frame, DWARF_R14), _Unwind_GetGR(frame, DWARF_R15),
	};
	uintptr_t sp = _Unwind_GetCFA(frame), pc = _Unwind_GetIP(frame);

	/* Once the stack pointer has moved, a signal may overwrite @saved. */
	__asm__ volatile("mov 0(%0), %%rbx\n"
			 "mov 8(%0), %%rbp\n"
			 "mov 16(%0), %%r12\n"
			 "mov 24(%0), %%r13\n"
			 "mov 32(%0), %%r14\n"
			 "mov 40(%0), %%r15\n"
			 "mov %1, %%rsp\n"
			 "push %2\n"
			 "jmp *%3"
			 :
			 : "a"(saved), "c"(sp), "d"(pc), "S"(function)
			 : "memory");
	__builtin_unreachable();
}
