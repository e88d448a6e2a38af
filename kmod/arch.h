/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_ARCH_H
#define _REPRIEVE_ARCH_H

#include <linux/reprieve.h>

struct task_struct;
struct vm_area_struct;

/* What an instance needs of a thread beyond the registers that ptrace sets. */
struct arch_state;

/* Whether the current thread has state that a patch would not account for. */
bool arch_is_foreign(void);
/* The architecture's own PROT_ bits that @vma has, and that an instance must have too. */
unsigned long arch_area_prot(const struct vm_area_struct *vma);

/*
 * Returns the current thread's, for kfree(), or NULL. Also brings that state into memory, for
 * arch_describe_thread().
 */
struct arch_state *arch_state_save(void);
/* Leaves the current thread outside any system call, with nowhere to go. */
int arch_state_load(const struct arch_state *state);

/* Fills in the registers, and whether @task is in a system call. */
void arch_describe_thread(struct task_struct *task, struct reprieve_thread *thread);
/* Whether a patch may take a thread from the registers @old to @new. */
bool arch_regs_valid(const struct reprieve_regs *old, const struct reprieve_regs *new);
/* Gives valid registers to the current thread. */
void arch_regs_apply(const struct reprieve_regs *new);

#endif
