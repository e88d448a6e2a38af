/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is particular to an architecture, as one table. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "arch/insn.h"
#include "arch/regs.h"

enum {
	ARCH_ARGUMENTS = 6,
	ARCH_PAGE = 4096, /* the least size of a page, and the unit in which memory is read */
	ARCH_REGSETS = 3,
};

struct system_call {
	long number;
	uint64_t args[ARCH_ARGUMENTS];
};

/* Older calls that have no newer form with the same arguments. */
enum {
	SYS_POLL_MS = 1000,
	SYS_SELECT_TIMEVAL,
	SYS_SECONDS,
	SYS_HARMLESS, /* it changes nothing that a trial could see, and returns 0 */
	SYS_LIMIT,
};

/* Short sequences, found in the task's own code, that a patch is strung together with. */
enum gadget_kind {
	GADGET_SIGRETURN, /* the signal trampoline */
	GADGET_SYSCALL, /* a system call, then return */
	GADGET_STORE, /* store the result by @store_register, pop that register, return */
	GADGET_PIVOT, /* sp = fp, pop fp, return */
	GADGET_COUNT,
};

struct gadget {
	uint64_t address; /* 0 if there is none */
	/* Of the last two kinds, in bytes. The second word that they pop is where they return. */
	unsigned int pops;
	unsigned int register_at; /* among what a store pops */
	unsigned int displacement; /* of the store */
};

/* A part of struct regs that ptrace has a set for. */
struct regset {
	unsigned int type; /* NT_* */
	size_t offset, size;
};

struct code_bytes {
	const char *bytes;
	size_t size;
};

/* Code for the start of a function of the vDSO, which makes the system call instead and returns. */
struct stub {
	const char *replaces;
	uint64_t code[2]; /* the second is 0 if it is not needed */
};

struct arch {
	unsigned int machine; /* EM_* */
	unsigned int audit; /* AUDIT_ARCH_* */
	struct regset regsets[ARCH_REGSETS]; /* NT_PRSTATUS first; any left over have no size */
	unsigned int extended_regset; /* NT_* of all the vector state, if the processor has it */
	size_t fpregs_size;
	int trap_signal; /* of OP_TRAP */
	int breakpoint_code; /* the si_code of a SIGTRAP that an instruction raised */

	/* The calling convention. */
	int sp, fp, pc, result, store_register;
	int link; /* where a call leaves its return address, or NO_REGISTER if it pushes it */
	int result_address; /* tells a function where to put a large result */
	int arguments[ARCH_ARGUMENTS];
	uint64_t callee_saved; /* a mask */
	uint64_t
		vectors; /* a mask of those that are no general registers: only a frame sets them */
	uint64_t other_results; /* a mask: the second half of a pair, and a floating-point result */
	unsigned int red_zone;
	unsigned int push_reach; /* how far below the sp an instruction that lowers it may store */

	/* Registers. The general ones have DWARF's numbers. */
	int (*dwarf_number)(int number);
	uint64_t (*get)(const struct regs *regs, int number);
	void (*set)(struct regs *regs, int number, uint64_t value);
	/* Fills in what a thread's NT_PRFPREG tells, and the call that it is in. */
	void (*complete)(struct regs *regs, const void *fpregs, bool in_syscall);
	uint64_t (*thread_pointer)(const struct regs *regs);
	void (*set_thread_pointer)(struct regs *regs, uint64_t value);
	/* A return address without its signature. */
	uint64_t (*strip)(uint64_t address);
	/* Whether the last comparison found equality. */
	bool (*found_equal)(const struct regs *regs);
	/* Puts @regs in the state that holds at a call or a return, outside any system call. */
	void (*settle)(struct regs *regs);
	/* Whether these are the registers of a task of this very architecture, and not 32-bit. */
	bool (*is_native)(const struct regs *regs);

	/* System calls. */
	struct code_bytes syscall_code;
	struct stub clock_stubs[4]; /* ending with an empty one */
	int map_low; /* the flag of mmap() that asks for a low address, or 0 */
	int syscall_register; /* which has a call's number */
	/* Whether the kernel has forgotten a thread's call by the time that it stops for a signal. */
	bool forgets_calls;
	/* Whether a stop at a call has a register that the tracer can neither read nor write. */
	bool hides_register;
	/* Whether a call loses some of the extended state. */
	bool calls_clear_vectors;
	/* The call that a stopped task is in, or has just left. Its number is negative if none. */
	void (*syscall_get)(const struct regs *regs, struct system_call *call);
	/* Arranges for @call to be made by the instruction at @at. */
	void (*syscall_prepare)(struct regs *regs, uint64_t at, const struct system_call *call);
	/* Turns a call that only this architecture has into the form that all have. */
	void (*syscall_normalise)(struct system_call *call);
	/* Keeps the kernel from restarting the call that @regs are in. */
	void (*syscall_forget)(struct regs *regs);

	/* Code. */
	unsigned int insn_size; /* or 0 if it varies */
	uint8_t call_sizes[8]; /* in the order to try them in, ending with 0 */
	bool (*decode)(const void *code, size_t size, uint64_t at, struct insn *insn);
	/* Searches @code, which lies at @at. */
	struct gadget (*find_gadget)(enum gadget_kind kind, const void *code, size_t size,
				     uint64_t at);

	/* Signal frames. A frame's address is the stack pointer at rt_sigreturn. */
	size_t sigframe_size;
	/* @fpregs is the address of what fpregs_controls() made, or 0. */
	void (*sigframe_build)(void *frame, const struct regs *regs, uint64_t blocked,
			       uint64_t fpregs);
	void (*sigframe_parse)(const void *frame, struct regs *regs, uint64_t *blocked);
	size_t (*sigframe_offset)(int number); /* of a register */
	/*
	 * Reduces NT_PRFPREG state to what calls preserve, the control words, in the form that
	 * a frame can point to. Returns false if a frame needs none.
	 */
	bool (*fpregs_controls)(void *fpregs);

	/* glibc's jmp_buf: the sp and pc in @words, given the thread's pointer guard. */
	size_t jmp_buf_words;
	unsigned int
		pointer_guard; /* its offset from the thread pointer, or 0 if the loader has it */
	uint64_t (*jmp_buf_sp)(const uint64_t *words, uint64_t guard);
	uint64_t (*jmp_buf_pc)(const uint64_t *words, uint64_t guard);
	int free_spin_lock; /* the value of a pthread_spinlock_t that nobody holds */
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

/* The register that CFI has the return address in. */
static inline int return_column(void)
{
	return arch.link == NO_REGISTER ? arch.pc : arch.link;
}

/* What a call pushes. */
static inline unsigned int call_push_size(void)
{
	return arch.link == NO_REGISTER ? sizeof(uint64_t) : 0;
}

static inline uint64_t page_of(uint64_t address)
{
	return address & -(uint64_t)ARCH_PAGE;
}

/* As page_of(), for the pages that this kernel maps. */
static inline uint64_t mapped_page_of(uint64_t address)
{
	return address & -(uint64_t)getpagesize();
}

#endif
