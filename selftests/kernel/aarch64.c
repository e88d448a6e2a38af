// SPDX-License-Identifier: GPL-2.0-only
/* All that the common tests know of arm64. */
#include <asm/ptrace.h>
#include <elf.h>
#include <string.h>

#include "rig.h"

extern const char faults_begin[], faults_end[], just_return[], call_and_trap[];

asm(".text\n"
    ".globl fault_load, fault_peculiar, fault_illegal, fault_with_vector\n"
    ".globl read_with_vector, vector_value, vector_take\n"
    ".globl faults_begin, faults_end, just_return, call_and_trap\n"
    "faults_begin:\n"
    "fault_load: ldr x0, [x0]\n"
    "just_return: ret\n"
    "fault_peculiar: brk 1000\n"
    "fault_illegal: udf 0\n"
    "faults_end:\n"
    "fault_with_vector: fmov d31, x0; mov x0, 16; mov x9, x30; bl fault_load; mov x30, x9\n"
    "b vector_value\n"
    "read_with_vector: fmov d31, x2; mov x2, 1; mov x8, 63; svc 0\n"
    "vector_value: fmov x0, d31; ret\n"
    "vector_take: fmov x0, d31; fmov d31, xzr; ret\n"
    "call_and_trap: blr x0; brk 0\n");

long vector_in(const struct thread *thread)
{
	long value;

	memcpy(&value, thread->fpregs + offsetof(struct user_fpsimd_state, vregs[31]),
	       sizeof(value));
	return value;
}

/* A thread cannot change its own mode here, so this runs a program whose entry is unmapped. */
void fault_in_32_bit_mode(void)
{
	const struct {
		Elf32_Ehdr head;
		Elf32_Phdr segment;
	} image = {
		{ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, 1 },
		  .e_type = ET_EXEC,
		  .e_machine = EM_ARM,
		  .e_flags = EF_ARM_EABI_VER5,
		  .e_entry = (uintptr_t)BAD_ADDRESS,
		  .e_phoff = sizeof(Elf32_Ehdr),
		  .e_phentsize = sizeof(Elf32_Phdr),
		  .e_phnum = 1 },
		{ PT_LOAD, .p_vaddr = MIB, .p_filesz = 1, .p_memsz = 1, .p_flags = PF_R | PF_W },
	};
	int fd = memfd_create("narrow", 0);

	MUST(write(fd, &image, sizeof(image)) == sizeof(image));
	MUST(!fexecve(fd, (char *[]){ "narrow", NULL }, environ));
}

bool spoil_register(struct regs *regs, int which)
{
	const struct {
		unsigned long long *at, flip;
	} spoils[] = {
		{ &regs->user.pstate, PSR_MODE_EL1h }, { &regs->user.pstate, PSR_MODE32_BIT },
		{ &regs->user.pstate, PSR_I_BIT },     { &regs->user.pstate, PSR_D_BIT },
		{ &regs->user.pstate, PSR_SSBS_BIT },  { &regs->user.pstate, PSR_TCO_BIT },
		{ &regs->user.pc, 1ULL << 62 },	       { &regs->user.sp, 0xffffULL << 48 },
	};

	if (which < (int)ARRAY_SIZE(spoils))
		*spoils[which].at ^= spoils[which].flip;
	else
		arch.set_thread_pointer(regs, arch.thread_pointer(regs) ^ PAGE);
	return which <= (int)ARRAY_SIZE(spoils);
}

void return_from_fault(struct regs *regs, long value)
{
	if (regs->user.pc < (uintptr_t)faults_begin || regs->user.pc >= (uintptr_t)faults_end)
		return;
	regs->user.pc = (uintptr_t)just_return;
	regs->user.regs[0] = value;
}

void prepare_call(struct regs *regs, long (*function)(void))
{
	arch.settle(regs);
	regs->user.pc = (uintptr_t)call_and_trap;
	regs->user.regs[0] = (uintptr_t)function;
}
