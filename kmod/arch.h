/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_ARCH_H
#define _REPRIEVE_ARCH_H

#include <linux/reprieve.h>

struct task_struct;

/* What an instance needs of a thread beyond the registers that ptrace sets. */
struct arch_state {
	void *vectors; /* all floating-point and vector state, as the kernel keeps it */
	unsigned int vectors_size;
	unsigned long trap[3]; /* what a signal frame tells of the fault */
};

/* Whether the current thread has state that a patch would not account for. */
bool arch_is_foreign(void);

/* Also brings the current thread's state into memory, for arch_describe_thread(). */
int arch_state_save(struct arch_state *state);
/* Leaves the current thread outside any system call, with nowhere to go. */
int arch_state_load(const struct arch_state *state);
void arch_state_free(struct arch_state *state);

/* Fills in the registers, and whether @task is in a system call. */
void arch_describe_thread(struct task_struct *task, struct reprieve_thread *thread);
/* Whether a patch may take a thread from the registers @old to @new. */
bool arch_regs_valid(const struct reprieve_regs *old, const struct reprieve_regs *new);
/* Gives valid registers to the current thread. */
void arch_regs_apply(const struct reprieve_regs *new);

#endif
