/* SPDX-License-Identifier: GPL-2.0-only */
/* A task that we trace and that is stopped. Each function returns a negative errno on failure. */
#ifndef PROCESS_TRACEE_H
#define PROCESS_TRACEE_H

#include <sys/types.h>

#include "arch/arch.h"
#include "process/patch.h"

/* The stop signal of a system call, under PTRACE_O_TRACESYSGOOD. */
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* All the floating-point and vector registers. */
struct vectors {
	unsigned int set; /* NT_* */
	ssize_t size; /* not above 0 if there are none */
	unsigned char bytes[16 << 10];
};

/* Those of arch.regsets. The rest of @regs is left alone. */
int tracee_get_regs(pid_t tid, struct regs *regs);
int tracee_set_regs(pid_t tid, const struct regs *regs);
/* For other sets of registers. The first returns the size that the set has. */
ssize_t tracee_get_regset(pid_t tid, unsigned int set, void *buffer, size_t size);
int tracee_set_regset(pid_t tid, unsigned int set, const void *buffer, size_t size);
void tracee_get_vectors(pid_t tid, struct vectors *vectors);
void tracee_set_vectors(pid_t tid, const struct vectors *vectors);
int tracee_get_mask(pid_t tid, uint64_t *blocked);
int tracee_set_mask(pid_t tid, uint64_t blocked);

/* These respect the pages' protection, stop at the first that fails, and return the bytes done. */
ssize_t tracee_read(pid_t tid, uint64_t address, void *buffer, size_t size);
ssize_t tracee_write(pid_t tid, uint64_t address, const void *buffer, size_t size);

/* The anonymous mmap that makes a loan. */
struct system_call tracee_loan_call(const struct patch_loan *loan);
/* Makes a patch's writes, once its loans are mapped. The main stack grows to take them. */
int tracee_write_patch(pid_t tid, const struct patch *patch);

#endif
