// SPDX-License-Identifier: GPL-2.0-only
/* All that the common tests know of x86-64. */
#include <string.h>

#include "rig.h"

enum {
	XMM15_OFFSET = 160 + 15 * 16,
	USER32_CS = 0x23,
	EFLAGS_TF = 0x100,
	EFLAGS_IF = 0x200,
	EFLAGS_IOPL = 0x3000,
};

extern const char faults_begin[], faults_end[], just_return[], call_and_trap[];

asm(".text\n"
    ".globl fault_load, fault_peculiar, fault_illegal, fault_with_vector\n"
    ".globl read_with_vector, vector_value, vector_take\n"
    "faults_begin:\n"
    "fault_load: mov (%rdi), %rax\n"
    "just_return: ret\n"
    "fault_peculiar: xor %edx, %edx; div %rdx; ret\n"
    "fault_illegal: ud2\n"
    "faults_end:\n"
    "fault_with_vector: movq %rdi, %xmm15; mov $16, %edi; call fault_load; jmp vector_value\n"
    "read_with_vector: movq %rdx, %xmm15; mov $1, %edx; xor %eax, %eax; syscall\n"
    "vector_value: movq %xmm15, %rax; ret\n"
    "vector_take: movq %xmm15, %rax; pxor %xmm15, %xmm15; ret\n"
    "call_and_trap: call *%rax; int3\n");

long vector_in(const struct thread *thread)
{
	long value;

	memcpy(&value, thread->fpregs + XMM15_OFFSET, sizeof(value));
	return value;
}

void fault_in_32_bit_mode(void)
{
	static const uint32_t far_pointer[] = { 16, USER32_CS };

	/* Not lret, for which QEMU reads the stack as the kernel and so trips SMAP. */
	asm volatile("ljmpl *%0" : : "m"(far_pointer));
}

bool spoil_register(struct regs *regs, int which)
{
	const struct {
		unsigned long long *at, flip;
	} spoils[] = {
		{ &regs->user.cs, 3 },
		{ &regs->user.ss, 3 },
		{ &regs->user.fs_base, PAGE },
		{ &regs->user.gs_base, PAGE },
		{ &regs->user.eflags, EFLAGS_TF },
		{ &regs->user.eflags, EFLAGS_IF },
		{ &regs->user.eflags, EFLAGS_IOPL },
		{ &regs->user.rip, 1ULL << 62 },
		{ &regs->user.rsp, 0xffffULL << 48 },
	};

	if (which >= (int)(sizeof(spoils) / sizeof(*spoils)))
		return false;
	*spoils[which].at ^= spoils[which].flip;
	return true;
}

void return_from_fault(struct regs *regs, long value)
{
	if (regs->user.rip < (uintptr_t)faults_begin || regs->user.rip >= (uintptr_t)faults_end)
		return;
	regs->user.rip = (uintptr_t)just_return;
	regs->user.rax = value;
}

void prepare_call(struct regs *regs, long (*function)(void))
{
	regs->user.rsp = (regs->user.rsp - arch.red_zone) & -16;
	regs->user.rip = (uintptr_t)call_and_trap;
	regs->user.rax = (uintptr_t)function;
	regs->user.orig_rax = -1;
}
