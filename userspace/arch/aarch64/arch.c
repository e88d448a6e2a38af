// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/syscall.h>

#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/decode.h"

#define RANGE(first, last) ((2UL << (last)) - (1UL << (first)))

enum {
	PSTATE_32_BIT = 1 << 4,
	PSTATE_BTYPE = 3 << 10,
	PSTATE_ZERO = 1 << 30,
	DWARF_V0 = 64,
	JB_LR = 11,
	JB_SP = 13,
};

static int dwarf_number(int number)
{
	return number < D8 ? number : DWARF_V0 + FIRST_SAVED_VECTOR + number - D8;
}

static uint64_t get(const struct regs *regs, int number)
{
	if (number >= D8)
		return regs->saved_vectors[number - D8];
	return number == PC ? regs->user.pc :
	       number == SP ? regs->user.sp :
			      regs->user.regs[number];
}

static void set(struct regs *regs, int number, uint64_t value)
{
	if (number >= D8) {
		regs->saved_vectors[number - D8] = value;
	} else if (number == PC) {
		/* After an indirect branch, the next instruction would have to be a landing pad. */
		regs->user.pstate &= ~PSTATE_BTYPE;
		regs->user.pc = value;
	} else if (number == SP) {
		regs->user.sp = value;
	} else {
		regs->user.regs[number] = value;
	}
}

static void complete(struct regs *regs, const void *fpregs, bool in_syscall)
{
	struct user_fpsimd_struct state;

	memcpy(&state, fpregs, sizeof(state));
	for (int i = D8; i <= D15; i++)
		set(regs, i, state.vregs[FIRST_SAVED_VECTOR + i - D8]);
	regs->fpcr = state.fpcr;
	regs->syscall = in_syscall ? (int)regs->user.regs[X8] : -1;
}

static uint64_t thread_pointer(const struct regs *regs)
{
	return regs->thread_pointer;
}

static void set_thread_pointer(struct regs *regs, uint64_t value)
{
	regs->thread_pointer = value;
}

/* Which bits hold a signature depends on the kernel. xpaclri knows, and is a no-op without them. */
static uint64_t strip(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

static bool found_equal(const struct regs *regs)
{
	return regs->user.pstate & PSTATE_ZERO;
}

static void syscall_forget(struct regs *regs)
{
	regs->syscall = -1;
}

static bool is_native(const struct regs *regs)
{
	return !(regs->user.pstate & PSTATE_32_BIT);
}

static void syscall_get(const struct regs *regs, struct system_call *call)
{
	call->number = regs->syscall;
	memcpy(call->args, regs->user.regs, sizeof(call->args));
}

static void syscall_prepare(struct regs *regs, uint64_t at, const struct system_call *call)
{
	syscall_forget(regs);
	set(regs, PC, at);
	set(regs, X8, call->number);
	memcpy(regs->user.regs, call->args, sizeof(call->args));
}

/* Its calls are the generic ones. */
static void syscall_normalise(struct system_call *call)
{
}

/* A frame always holds the floating-point state itself. */
static bool fpregs_controls(void *fpregs)
{
	return false;
}

static uint64_t jmp_buf_sp(const uint64_t *words, uint64_t guard)
{
	return words[JB_SP] ^ guard;
}

static uint64_t jmp_buf_pc(const uint64_t *words, uint64_t guard)
{
	return words[JB_LR] ^ guard;
}

/* bti c; mov x8, #number; svc #0; ret */
#define STUB(number) (0xd2800008d503245f | (uint64_t)(number) << 37), 0xd65f03c0d4000001

const struct arch arch = {
	.machine = EM_AARCH64,
	.audit = AUDIT_ARCH_AARCH64,
	.regsets = {
		{ NT_PRSTATUS, offsetof(struct regs, user), sizeof(struct user_regs_struct) },
		{ NT_ARM_TLS, offsetof(struct regs, thread_pointer), sizeof(uint64_t) },
		{ NT_ARM_SYSTEM_CALL, offsetof(struct regs, syscall), sizeof(int) },
	},
	.extended_regset = NT_ARM_SVE,
	.fpregs_size = sizeof(struct user_fpsimd_struct),
	.trap_signal = SIGTRAP,
	.breakpoint_code = TRAP_BRKPT,

	.sp = SP,
	.fp = FP,
	.pc = PC,
	.result = X0,
	.store_register = X19,
	.link = LR,
	.result_address = X8,
	.arguments = { X0, X1, X2, X3, X4, X5 },
	.callee_saved = RANGE(X19, FP) | RANGE(D8, D15),
	.vectors = RANGE(D8, D15),
	.other_results = 1UL << X1 | 1UL << V0,
	.push_reach = 1024, /* by a pair of vectors */

	.dwarf_number = dwarf_number,
	.get = get,
	.set = set,
	.complete = complete,
	.thread_pointer = thread_pointer,
	.set_thread_pointer = set_thread_pointer,
	.strip = strip,
	.found_equal = found_equal,
	.settle = syscall_forget,
	.is_native = is_native,

	.syscall_code = { "\x01\x00\x00\xd4", INSN_SIZE },
	.clock_stubs = {
		{ "__kernel_clock_gettime", { STUB(SYS_clock_gettime) } },
		{ "__kernel_gettimeofday", { STUB(SYS_gettimeofday) } },
	},
	.syscall_register = X8,
	.forgets_calls = true,
	.hides_register = true, /* x7, which then tells an entry from an exit */
	.calls_clear_vectors = true, /* all of SVE but the V registers */
	.syscall_get = syscall_get,
	.syscall_prepare = syscall_prepare,
	.syscall_normalise = syscall_normalise,
	.syscall_forget = syscall_forget,

	.insn_size = INSN_SIZE,
	.call_sizes = { INSN_SIZE },
	.decode = a64_decode,
	.find_gadget = a64_find_gadget,

	.sigframe_size = SIGFRAME_SIZE,
	.sigframe_build = a64_sigframe_build,
	.sigframe_parse = a64_sigframe_parse,
	.sigframe_offset = a64_sigframe_offset,
	.fpregs_controls = fpregs_controls,

	.jmp_buf_words = 22,
	.jmp_buf_sp = jmp_buf_sp,
	.jmp_buf_pc = jmp_buf_pc,
};
