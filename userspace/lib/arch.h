/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What differs between architectures. Each has one arch_NAME.c. */
#ifndef LIB_ARCH_H
#define LIB_ARCH_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>
#include <unwind.h>

/* Whether the instruction that compilers use as a trap raises SIGTRAP, and not SIGILL. */
extern const bool arch_traps_by_sigtrap;

/* Eases off in a loop that polls. */
void arch_relax(void);

/* Drops the bits that the processor ignores in an address. */
uintptr_t arch_untag(const void *pointer);

uintptr_t arch_context_pc(const ucontext_t *context);
uintptr_t arch_context_sp(const ucontext_t *context);

/* The context in a signal frame, from the stack pointer with which its handler would return. */
const ucontext_t *arch_signal_context(uintptr_t sp);

/* Puts back the rounding mode and the like, as returning from a signal handler would. */
void arch_restore_float_control(const ucontext_t *context);

/* Discards the frames inside @frame, and enters @function as if its pending call had gone there. */
_Noreturn void arch_call_from(struct _Unwind_Context *frame, void (*function)(void));

#endif
