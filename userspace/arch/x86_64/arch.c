// SPDX-License-Identifier: GPL-2.0-only
#include "arch/x86_64/x86_64.h"

#include <asm/processor-flags.h>
#include <elf.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define AT(name) offsetof(struct regs, user.name)
#define CODE(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

enum {
	USER_CS = 0x33,
	MANGLE_ROTATION = 17,
	JB_RSP = 6,
	JB_PC = 7,
};

static const size_t offsets[ARCH_REGISTERS] = {
	AT(rax), AT(rdx), AT(rcx), AT(rbx), AT(rsi), AT(rdi), AT(rbp), AT(rsp), AT(r8),
	AT(r9),	 AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(rip),
};

static const int syscall_arguments[ARCH_ARGUMENTS] = { RDI, RSI, RDX, R10, R8, R9 };

static int dwarf_number(int number)
{
	return number;
}

static uint64_t get(const struct regs *regs, int number)
{
	uint64_t value;

	memcpy(&value, (const char *)regs + offsets[number], sizeof(value));
	return value;
}

static void set(struct regs *regs, int number, uint64_t value)
{
	memcpy((char *)regs + offsets[number], &value, sizeof(value));
}

static void complete(struct regs *regs, const void *fpregs, bool in_syscall)
{
}

static uint64_t strip(uint64_t address)
{
	return address;
}

static uint64_t thread_pointer(const struct regs *regs)
{
	return regs->user.fs_base;
}

static void set_thread_pointer(struct regs *regs, uint64_t value)
{
	regs->user.fs_base = value;
}

static bool found_equal(const struct regs *regs)
{
	return regs->user.eflags & X86_EFLAGS_ZF;
}

static void syscall_forget(struct regs *regs)
{
	regs->user.orig_rax = -1;
}

static void settle(struct regs *regs)
{
	regs->user.eflags &= ~X86_EFLAGS_DF;
	syscall_forget(regs);
}

static bool is_native(const struct regs *regs)
{
	return regs->user.cs == USER_CS;
}

static void syscall_get(const struct regs *regs, struct system_call *call)
{
	call->number = (long)regs->user.orig_rax;
	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		call->args[i] = get(regs, syscall_arguments[i]);
}

static void syscall_prepare(struct regs *regs, uint64_t at, const struct system_call *call)
{
	syscall_forget(regs);
	regs->user.rip = at;
	regs->user.rax = call->number;
	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		set(regs, syscall_arguments[i], call->args[i]);
}

static struct gadget find_gadget(enum gadget_kind kind, const void *code, size_t size, uint64_t at)
{
	static const struct code_bytes gadgets[GADGET_COUNT] = {
		[GADGET_SIGRETURN] = CODE("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
		[GADGET_SYSCALL] = CODE("\x0f\x05\xc3"),
		[GADGET_STORE] = CODE("\x48\x89\x03\x5b\xc3"),
		[GADGET_PIVOT] = CODE("\xc9\xc3"),
	};
	const char *found = memmem(code, size, gadgets[kind].bytes, gadgets[kind].size);

	return (struct gadget){ found ? at + (found - (const char *)code) : 0, 2 * sizeof(at) };
}

/* The inverse of glibc's PTR_MANGLE. */
static uint64_t demangle(uint64_t word, uint64_t guard)
{
	return (word >> MANGLE_ROTATION | word << (64 - MANGLE_ROTATION)) ^ guard;
}

static uint64_t jmp_buf_sp(const uint64_t *words, uint64_t guard)
{
	return demangle(words[JB_RSP], guard);
}

static uint64_t jmp_buf_pc(const uint64_t *words, uint64_t guard)
{
	return demangle(words[JB_PC], guard);
}

/* mov $number, %eax; syscall; ret */
#define STUB(number) (0xc3050f00000000b8 | (number) << 8)

const struct arch arch = {
	.machine = EM_X86_64,
	.audit = AUDIT_ARCH_X86_64,
	.regsets = { { NT_PRSTATUS, 0, sizeof(struct regs) } },
	.extended_regset = NT_X86_XSTATE,
	.fpregs_size = sizeof(struct user_fpregs_struct),
	.trap_signal = SIGILL,
	.breakpoint_code = SI_KERNEL,

	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.result = RAX,
	.store_register = RBX,
	.link = NO_REGISTER,
	.result_address = RDI,
	.arguments = { RDI, RSI, RDX, RCX, R8, R9 },
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.other_results = 1 << RDX | 1 << XMM0,
	.red_zone = 128,
	.push_reach = sizeof(uint64_t),

	.dwarf_number = dwarf_number,
	.get = get,
	.set = set,
	.complete = complete,
	.thread_pointer = thread_pointer,
	.set_thread_pointer = set_thread_pointer,
	.strip = strip,
	.found_equal = found_equal,
	.settle = settle,
	.is_native = is_native,

	.syscall_code = CODE("\x0f\x05"),
	.clock_stubs = {
		{ "__vdso_clock_gettime", { STUB(SYS_clock_gettime) } },
		{ "__vdso_gettimeofday", { STUB(SYS_gettimeofday) } },
		{ "__vdso_time", { STUB(SYS_time) } },
	},
	.map_low = MAP_32BIT,
	.syscall_register = RAX,
	.syscall_get = syscall_get,
	.syscall_prepare = syscall_prepare,
	.syscall_normalise = x86_syscall_normalise,
	.syscall_forget = syscall_forget,

	/* Commonest first, since the tail of one call can read as a shorter one. */
	.call_sizes = { 5, 6, 3, 2, 4, 7, 8 },
	.decode = x86_decode,
	.find_gadget = find_gadget,

	.sigframe_size = SIGFRAME_SIZE,
	.sigframe_build = x86_sigframe_build,
	.sigframe_parse = x86_sigframe_parse,
	.sigframe_offset = x86_sigframe_offset,
	.fpregs_controls = x86_fpregs_controls,

	.jmp_buf_words = 8,
	.pointer_guard = 0x30,
	.jmp_buf_sp = jmp_buf_sp,
	.jmp_buf_pc = jmp_buf_pc,
	.free_spin_lock = 1,
};
