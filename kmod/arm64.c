// SPDX-License-Identifier: GPL-2.0-only
/* All that is particular to arm64. */
#include "arch.h"

#include <linux/compat.h>
#include <linux/mman.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/uaccess.h>
#include <asm/fpsimd.h>
#include <asm/neon.h>
#include <asm/pointer_auth.h>

/* BTYPE says by what kind of branch the pc was reached, so it goes with the pc. */
#define FREE_FLAGS (PSR_N_BIT | PSR_Z_BIT | PSR_C_BIT | PSR_V_BIT | PSR_BTYPE_MASK)
#define ENABLED_KEYS (SCTLR_ELx_ENIA | SCTLR_ELx_ENIB | SCTLR_ELx_ENDA | SCTLR_ELx_ENDB)
#define TAG_CHECKS (MTE_CTRL_TCF_SYNC | MTE_CTRL_TCF_ASYNC | MTE_CTRL_TCF_ASYMM)

struct arch_state {
	typeof_member(struct thread_struct, uw) user; /* the thread pointer, and the V registers */
	struct ptrauth_keys_user keys;
	u64 enabled_keys;
	unsigned long fault_address, fault_code; /* what a signal frame tells of the fault */
	void *vdso; /* where a signal handler returns to */
	bool passes_tags; /* to system calls */
	unsigned int vector_length;
	size_t sve_size; /* 0 unless the Z and P registers are live, in place of the V */
	u8 sve[];
};

struct user_regs {
	struct user_pt_regs general;
	u64 thread_pointer;
};

static_assert(sizeof(struct user_regs) <= sizeof(struct reprieve_regs));
static_assert(sizeof(struct user_fpsimd_state) <= sizeof_field(struct reprieve_thread, fpregs));

/* An instance's memory has no tags, so it would pass where the task fails a check. */
bool arch_is_foreign(void)
{
	return is_compat_task() || current->thread.mte_ctrl & TAG_CHECKS || current->thread.svcr;
}

unsigned long arch_area_prot(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC && vma->vm_flags & VM_ARM64_BTI ? PROT_BTI : 0;
}

/* Makes the copy in memory the one that counts, until the next return to user mode. */
static void vectors_to_memory(void)
{
	kernel_neon_begin();
	/* A CPU that the thread has left may hold its registers still. */
	current->thread.fpsimd_cpu = NR_CPUS;
	kernel_neon_end();
}

/* Of the buffer at thread.sve_state, which also serves SME's streaming mode. */
static size_t sve_buffer_size(unsigned int vector_length)
{
	vector_length = max(vector_length, current->thread.vl[ARM64_VEC_SME]);
	return SVE_SIG_REGS_SIZE(sve_vq_from_vl(vector_length));
}

struct arch_state *arch_state_save(void)
{
	struct thread_struct *thread = &current->thread;
	unsigned int length = thread->vl[ARM64_VEC_SVE];
	struct arch_state *state;
	size_t sve_size;

	vectors_to_memory();
	*task_user_tls(current) = read_sysreg(tpidr_el0);
	sve_size = thread->fp_type == FP_STATE_SVE ? SVE_SIG_REGS_SIZE(sve_vq_from_vl(length)) : 0;
	state = kmalloc(struct_size(state, sve, sve_size), GFP_KERNEL);
	if (!state)
		return NULL;
	state->user = thread->uw;
	state->keys = thread->keys_user;
	state->enabled_keys = thread->sctlr_user & ENABLED_KEYS;
	state->fault_address = thread->fault_address;
	state->fault_code = thread->fault_code;
	state->vdso = current->mm->context.vdso;
	state->passes_tags = test_thread_flag(TIF_TAGGED_ADDR);
	state->vector_length = length;
	state->sve_size = sve_size;
	if (sve_size)
		memcpy(state->sve, thread->sve_state, sve_size);
	return state;
}

/* The kernel makes a buffer when a thread without one first uses SVE. */
static int load_sve(const struct arch_state *state)
{
	struct thread_struct *thread = &current->thread;
	void *buffer = NULL;

	if (state->sve_size) {
		buffer = kzalloc(sve_buffer_size(state->vector_length), GFP_KERNEL);
		if (!buffer)
			return -ENOMEM;
		memcpy(buffer, state->sve, state->sve_size);
	}
	kfree(thread->sve_state);
	thread->sve_state = buffer;
	thread->fp_type = buffer ? FP_STATE_SVE : FP_STATE_FPSIMD;
	update_thread_flag(TIF_SVE, buffer);
	thread->vl[ARM64_VEC_SVE] = state->vector_length;
	return 0;
}

/* Each return address on the task's stack may be signed. The kernel sees to key IA on its exit. */
static void load_keys(const struct arch_state *state)
{
	struct thread_struct *thread = &current->thread;

	lockdep_assert_preemption_disabled();
	if (!system_supports_address_auth())
		return;
	thread->keys_user = state->keys;
	ptrauth_keys_install_user(&thread->keys_user);
	thread->sctlr_user = (thread->sctlr_user & ~ENABLED_KEYS) | state->enabled_keys;
	sysreg_clear_set(sctlr_el1, ENABLED_KEYS & ~SCTLR_ELx_ENIA, state->enabled_keys);
	isb();
}

int arch_state_load(const struct arch_state *state)
{
	struct thread_struct *thread = &current->thread;

	forget_syscall(current_pt_regs());
	current_pt_regs()->pc = 0;
	if (arch_is_foreign())
		return -EOPNOTSUPP;
	thread->fault_address = state->fault_address;
	thread->fault_code = state->fault_code;
	current->mm->context.vdso = state->vdso;
	update_thread_flag(TIF_TAGGED_ADDR, state->passes_tags);
	vectors_to_memory();

	preempt_disable();
	thread->uw = state->user;
	write_sysreg(thread->uw.tp_value, tpidr_el0);
	load_keys(state);
	preempt_enable();
	return load_sve(state);
}

/*
 * While SVE is in use, each V register is saved only as the low part of its Z register. The thread
 * may run and free that buffer at any time, and then the caller discards what was read.
 */
static void describe_fpregs(const struct task_struct *task, struct user_fpsimd_state *to)
{
	const char *sve = READ_ONCE(task->thread.sve_state);
	unsigned int length = thread_get_cur_vl((struct thread_struct *)&task->thread), i;

	*to = task->thread.uw.fpsimd_state;
	if (task->thread.fp_type != FP_STATE_SVE)
		return;
	for (i = 0; i < ARRAY_SIZE(to->vregs); i++)
		copy_from_kernel_nofault(&to->vregs[i], sve + i * length, sizeof(to->vregs[i]));
}

/*
 * Nothing marks a call as finished, and x0 is both its first argument and its result. If the two
 * are equal, the hold tells: that task work stays queued until the thread is on its way out.
 * A thread that has begun to handle a signal is already set back to its svc, outside any call.
 */
static bool is_unfinished(struct task_struct *task, const struct pt_regs *regs)
{
	if (!in_syscall(regs))
		return false;
	switch (regs->regs[0]) {
	case -ERESTARTSYS:
	case -ERESTARTNOINTR:
	case -ERESTARTNOHAND:
	case -ERESTART_RESTARTBLOCK:
		return true;
	}
	return regs->regs[0] == regs->orig_x0 && task_work_pending(task);
}

void arch_describe_thread(struct task_struct *task, struct reprieve_thread *thread)
{
	const struct pt_regs *regs = task_pt_regs(task);
	struct user_regs *to = (void *)&thread->regs;
	struct user_fpsimd_state fpregs; /* which needs more alignment than @thread has */

	to->general = regs->user_regs;
	to->thread_pointer = task->thread.uw.tp_value;
	thread->in_syscall = is_unfinished(task, regs);
	if (thread->in_syscall)
		to->general.regs[0] = regs->orig_x0;
	describe_fpregs(task, &fpregs);
	memcpy(thread->fpregs, &fpregs, sizeof(fpregs));
}

bool arch_regs_valid(const struct reprieve_regs *old, const struct reprieve_regs *new)
{
	const struct user_regs *from = (const void *)old, *to = (const void *)new;

	return to->thread_pointer == from->thread_pointer &&
	       !((to->general.pstate ^ from->general.pstate) & ~FREE_FLAGS) &&
	       to->general.pc < TASK_SIZE_MAX && untagged_addr(to->general.sp) < TASK_SIZE_MAX;
}

void arch_regs_apply(const struct reprieve_regs *new)
{
	const struct user_pt_regs *from = (const void *)new;
	struct pt_regs *regs = current_pt_regs();

	memcpy(regs->regs, from->regs, sizeof(regs->regs));
	regs->sp = from->sp;
	regs->pc = from->pc;
	regs->pstate = (regs->pstate & ~FREE_FLAGS) | (from->pstate & FREE_FLAGS);
	forget_syscall(regs); /* or some values of x0 would restart a system call */
}
