/* SPDX-License-Identifier: GPL-2.0-only */
/* What the common tests know of an architecture. The functions are in x86_64.c or aarch64.c. */
#ifndef SELFTESTS_KERNEL_ARCH_H
#define SELFTESTS_KERNEL_ARCH_H

#include "process/incident.h"

#ifdef __aarch64__
#define PECULIAR_SIGNAL SIGTRAP
#define PECULIAR_CODE TRAP_BRKPT
#define ILLEGAL_CODE ILL_ILLOPC
#define PAUSE_CALL SYS_ppoll
#else
#define PECULIAR_SIGNAL SIGFPE
#define PECULIAR_CODE FPE_INTDIV
#define ILLEGAL_CODE ILL_ILLOPN
#define PAUSE_CALL SYS_pause
#endif

/* Leaf functions that fault. */
long fault_load(const void *address);
long fault_illegal(void);
long fault_peculiar(void); /* as only this architecture does: by dividing, or by brk */
/* Keeps @value in a vector register while it faults, or reads a byte from @fd. Returns it. */
long fault_with_vector(long value);
long read_with_vector(long fd, void *buffer, long value);
long vector_value(void);
/* Returns that value, and clears the register. */
long vector_take(void);
long vector_in(const struct thread *thread);
void fault_in_32_bit_mode(void);
/* Spoils each register that a patch may not change in turn. Returns false after the last. */
bool spoil_register(struct regs *regs, int which);
void return_from_fault(struct regs *regs, long value);
/* Points @regs at a call of @function, which ends in SIGTRAP. */
void prepare_call(struct regs *regs, long (*function)(void));

#endif
