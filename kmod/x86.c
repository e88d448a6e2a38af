// SPDX-License-Identifier: GPL-2.0-only
/* All that is particular to x86-64. */
#include "arch.h"

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/fpu/api.h>
#include <asm/prctl.h>
#include <asm/user.h>

/* RF is set by a fault, and means nothing without a hardware breakpoint. */
#define FREE_FLAGS                                                                       \
	(X86_EFLAGS_CF | X86_EFLAGS_PF | X86_EFLAGS_AF | X86_EFLAGS_ZF | X86_EFLAGS_SF | \
	 X86_EFLAGS_DF | X86_EFLAGS_OF | X86_EFLAGS_RF)

#define GENERAL_BYTES offsetof(struct user_regs_struct, orig_ax)
#define FCW_DEFAULT 0x37f

struct arch_state {
	unsigned long trap[3]; /* what a signal frame tells of the fault */
	unsigned int vectors_size;
	u8 vectors[]; /* all floating-point and vector state, as the kernel keeps it */
};

static_assert(offsetof(struct pt_regs, orig_ax) == GENERAL_BYTES);
static_assert(sizeof(struct user_regs_struct) <= sizeof(struct reprieve_regs));
static_assert(sizeof(struct fxregs_state) <= sizeof_field(struct reprieve_thread, fpregs));

/* The state of AMX does not fit in the task's own buffer. */
static bool has_large_fpstate(const struct task_struct *task)
{
	return task->thread.fpu.fpstate != &task->thread.fpu.__fpstate;
}

bool arch_is_foreign(void)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	if (current->thread.features & ARCH_SHSTK_SHSTK)
		return true;
#endif
	return !user_64bit_mode(current_pt_regs()) || test_thread_flag(TIF_ADDR32) ||
	       has_large_fpstate(current);
}

unsigned long arch_area_prot(const struct vm_area_struct *vma)
{
	return 0;
}

/* Makes the copy in memory the one that counts, until the next return to user mode. */
static struct fpstate *fpstate_in_memory(void)
{
	kernel_fpu_begin();
	/* A CPU that the thread has left may hold its registers still. */
	current->thread.fpu.last_cpu = -1;
	kernel_fpu_end();
	return current->thread.fpu.fpstate;
}

struct arch_state *arch_state_save(void)
{
	struct fpstate *fpstate = fpstate_in_memory();
	struct arch_state *state = kmalloc(struct_size(state, vectors, fpstate->size), GFP_KERNEL);
	const void *vectors = &fpstate->regs;

	if (!state)
		return NULL;
	current_save_fsgs();
	state->trap[0] = current->thread.trap_nr;
	state->trap[1] = current->thread.error_code;
	state->trap[2] = current->thread.cr2;
	state->vectors_size = fpstate->size;
	memcpy(state->vectors, vectors, fpstate->size);
	return state;
}

int arch_state_load(const struct arch_state *state)
{
	struct fpstate *fpstate = fpstate_in_memory();
	void *vectors = &fpstate->regs;

	current_pt_regs()->orig_ax = -1;
	current_pt_regs()->ip = 0;
	current->thread.trap_nr = state->trap[0];
	current->thread.error_code = state->trap[1];
	current->thread.cr2 = state->trap[2];
	if (fpstate->size != state->vectors_size)
		return -EOPNOTSUPP;
	memcpy(vectors, state->vectors, state->vectors_size);
	return 0;
}

/* XSAVE does not write a component that is in its initial state, so what is there is stale. */
static void describe_fpregs(const struct task_struct *task, struct fxregs_state *to)
{
	const struct xregs_state *from = &task->thread.fpu.__fpstate.regs.xsave;
	u64 live = boot_cpu_has(X86_FEATURE_XSAVE) ? from->header.xfeatures : XFEATURE_MASK_FPSSE;

	if (has_large_fpstate(task))
		live = 0;
	to->cwd = FCW_DEFAULT;
	if (live & XFEATURE_MASK_FP) {
		to->cwd = from->i387.cwd;
		to->swd = from->i387.swd;
		to->twd = from->i387.twd;
		memcpy(to->st_space, from->i387.st_space, sizeof(to->st_space));
	}
	if (live & XFEATURE_MASK_SSE)
		memcpy(to->xmm_space, from->i387.xmm_space, sizeof(to->xmm_space));
	to->mxcsr =
		live & (XFEATURE_MASK_SSE | XFEATURE_MASK_YMM) ? from->i387.mxcsr : MXCSR_DEFAULT;
	to->mxcsr_mask = from->i387.mxcsr_mask;
}

/* Until a call returns, its result is the -ENOSYS that the entry code put there. */
static bool is_unfinished(const struct pt_regs *regs)
{
	switch (regs->ax) {
	case -ENOSYS:
	case -ERESTARTSYS:
	case -ERESTARTNOINTR:
	case -ERESTARTNOHAND:
	case -ERESTART_RESTARTBLOCK:
		return (int)regs->orig_ax >= 0;
	}
	return false;
}

void arch_describe_thread(struct task_struct *task, struct reprieve_thread *thread)
{
	struct user_regs_struct *to = (void *)&thread->regs;
	const struct pt_regs *regs = task_pt_regs(task);

	memcpy(&thread->regs, regs, GENERAL_BYTES);
	to->orig_ax = regs->orig_ax;
	to->ip = regs->ip;
	to->cs = (u16)regs->cs;
	to->flags = regs->flags;
	to->sp = regs->sp;
	to->ss = (u16)regs->ss;
	to->fs_base = task->thread.fsbase;
	to->gs_base = task->thread.gsbase;
	thread->in_syscall = is_unfinished(regs);
	describe_fpregs(task, (void *)thread->fpregs);
}

bool arch_regs_valid(const struct reprieve_regs *old, const struct reprieve_regs *new)
{
	const struct user_regs_struct *from = (const void *)old, *to = (const void *)new;

	return to->cs == from->cs && to->ss == from->ss && to->fs_base == from->fs_base &&
	       to->gs_base == from->gs_base && !((to->flags ^ from->flags) & ~FREE_FLAGS) &&
	       to->ip < TASK_SIZE_MAX && to->sp < TASK_SIZE_MAX;
}

void arch_regs_apply(const struct reprieve_regs *new)
{
	const struct user_regs_struct *from = (const void *)new;
	struct pt_regs *regs = current_pt_regs();

	memcpy(regs, new, GENERAL_BYTES);
	regs->ip = from->ip;
	regs->sp = from->sp;
	regs->flags = (regs->flags & ~FREE_FLAGS) | (from->flags & FREE_FLAGS);
	regs->orig_ax = -1; /* or some values of ax would restart a system call */
}
