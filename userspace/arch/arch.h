/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is particular to an architecture, as one table. Registers have DWARF's numbers. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include <signal.h>
#include <stddef.h>

#include "arch/insn.h"
#include "arch/regs.h"

enum {
	ARCH_ARGUMENTS = 6,
	ARCH_PAGE = 4096,
};

struct system_call {
	long number;
	uint64_t args[ARCH_ARGUMENTS];
};

/* Older calls that have no newer form with the same arguments. */
enum {
	SYS_POLL_MS = 1000,
	SYS_SELECT_TIMEVAL,
	SYS_HARMLESS, /* it changes nothing that a trial could see, and returns 0 */
	SYS_LIMIT,
};

/* Short sequences, found in the task's own code, that a patch is strung together with. */
enum gadget {
	GADGET_SIGRETURN, /* the C library's signal trampoline */
	GADGET_SYSCALL, /* a system call, then return */
	GADGET_STORE, /* store the result at @store_register, pop that register, return */
	GADGET_PIVOT, /* OP_LEAVE, then return */
	GADGET_COUNT,
};

struct code_bytes {
	const char *bytes;
	size_t size;
};

struct arch {
	unsigned int machine; /* EM_* */
	unsigned int audit; /* AUDIT_ARCH_* */
	unsigned int extended_regset; /* NT_* of all the floating-point and vector state */
	size_t fpregs_size;

	/* The calling convention. */
	int sp, fp, pc, return_address, result, store_register;
	int arguments[ARCH_ARGUMENTS];
	uint64_t callee_saved; /* a mask */
	uint64_t other_results; /* a mask: the second half of a pair, and a floating-point result */
	unsigned int red_zone;

	/* Registers. */
	uint64_t (*get)(const struct regs *regs, int number);
	void (*set)(struct regs *regs, int number, uint64_t value);
	uint64_t (*thread_pointer)(const struct regs *regs);
	void (*set_thread_pointer)(struct regs *regs, uint64_t value);
	/* Whether the last comparison found equality. */
	bool (*found_equal)(const struct regs *regs);
	/* Puts @regs in the state that holds at a call or a return, outside any system call. */
	void (*settle)(struct regs *regs);
	/* Whether these are the registers of a task of this very architecture, and not 32-bit. */
	bool (*is_native)(const struct regs *regs);

	/* System calls. */
	struct code_bytes syscall_code;
	/* The call that a stopped task is in, or has just left. Its number is negative if none. */
	void (*syscall_get)(const struct regs *regs, struct system_call *call);
	/* Arranges for @call to be made by the instruction at @at. */
	void (*syscall_prepare)(struct regs *regs, uint64_t at, const struct system_call *call);
	/* Turns a call that only this architecture has into the form that all have. */
	void (*syscall_normalise)(struct system_call *call);
	/* Keeps the kernel from restarting the call that @regs are in. */
	void (*syscall_forget)(struct regs *regs);

	/* Code. */
	bool (*decode)(const void *code, size_t size, uint64_t at, struct insn *insn);
	struct code_bytes gadgets[GADGET_COUNT];

	/* Signal frames. A frame's address is the stack pointer at rt_sigreturn. */
	size_t sigframe_size;
	/* @fpregs is the address of floating-point state, or 0 for the default. */
	void (*sigframe_build)(void *frame, const struct regs *regs, uint64_t blocked,
			       uint64_t fpregs);
	void (*sigframe_parse)(const void *frame, struct regs *regs, uint64_t *blocked);
	size_t (*sigframe_offset)(int number); /* of a register */
	/*
	 * Reduces NT_PRFPREG state to what calls preserve, the control words, in the form that
	 * a frame can point to. Returns false if they have their default values.
	 */
	bool (*fpregs_controls)(void *fpregs);

	/* glibc's jmp_buf: the sp and pc in @words, given the thread's pointer guard. */
	size_t jmp_buf_words;
	unsigned int pointer_guard; /* its offset from the thread pointer */
	uint64_t (*jmp_buf_sp)(const uint64_t *words, uint64_t guard);
	uint64_t (*jmp_buf_pc)(const uint64_t *words, uint64_t guard);
};

extern const struct arch arch;

static inline uint64_t regs_pc(const struct regs *regs)
{
	return arch.get(regs, arch.pc);
}

static inline uint64_t regs_sp(const struct regs *regs)
{
	return arch.get(regs, arch.sp);
}

/* Of a function or a system call. */
static inline long regs_result(const struct regs *regs)
{
	return arch.get(regs, arch.result);
}

static inline uint64_t page_of(uint64_t address)
{
	return address & -(uint64_t)ARCH_PAGE;
}

#endif
