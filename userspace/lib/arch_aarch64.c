// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/arch.h"

#include <signal.h>

/* The DWARF numbers of the registers that a call preserves. */
enum {
	DWARF_X19 = 19,
	DWARF_X29 = 29,
	DWARF_V8 = 72,
	DWARF_V15 = 79,
};

const bool arch_traps_by_sigtrap = true;

/* "yield" does nothing on a core with one thread. */
void arch_relax(void)
{
	__asm__ volatile("isb");
}

uintptr_t arch_untag(const void *pointer)
{
	return (uintptr_t)pointer << 8 >> 8;
}

uintptr_t arch_context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

uintptr_t arch_context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

/* The kernel's struct rt_sigframe is the signal's information and then the context. */
const ucontext_t *arch_signal_context(uintptr_t sp)
{
	return (const ucontext_t *)(sp + sizeof(siginfo_t));
}

void arch_restore_float_control(const ucontext_t *context)
{
	const struct fpsimd_context *first = (const void *)context->uc_mcontext.__reserved;

	if (first->head.magic == FPSIMD_MAGIC)
		__asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)first->fpcr));
}

/* The unwinder gives the return address without its signature, and @function signs it anew. */
void arch_call_from(struct _Unwind_Context *frame, void (*function)(void))
{
	uintptr_t saved[21], *next = saved;

	for (int number = DWARF_V8; number <= DWARF_V15; number++)
		*next++ = _Unwind_GetGR(frame, number);
	for (int number = DWARF_X19; number <= DWARF_X29; number++)
		*next++ = _Unwind_GetGR(frame, number);
	*next++ = _Unwind_GetIP(frame);
	*next = _Unwind_GetCFA(frame);

	/* Under BTI, a function's entry takes a jump only through x16 or x17. */
	register void (*x16)(void) __asm__("x16") = function;
	register uintptr_t *x0 __asm__("x0") = saved;

	/* Once the stack pointer has moved, a signal may overwrite @saved. */
	__asm__ volatile("ldp d8, d9, [x0, 0]\n"
			 "ldp d10, d11, [x0, 16]\n"
			 "ldp d12, d13, [x0, 32]\n"
			 "ldp d14, d15, [x0, 48]\n"
			 "ldp x19, x20, [x0, 64]\n"
			 "ldp x21, x22, [x0, 80]\n"
			 "ldp x23, x24, [x0, 96]\n"
			 "ldp x25, x26, [x0, 112]\n"
			 "ldp x27, x28, [x0, 128]\n"
			 "ldp x29, x30, [x0, 144]\n"
			 "ldr x0, [x0, 160]\n"
			 "mov sp, x0\n"
			 "br x16"
			 :
			 : "r"(x0), "r"(x16)
			 : "memory");
	__builtin_unreachable();
}
