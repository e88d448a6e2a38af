// SPDX-License-Identifier: GPL-2.0-only
/*
 * survey PID: single-steps every thread of a process until SIGTERM, and prints what it executes.
 *
 *   ready                                 all threads are attached
 *   input, output                         a system call moved data in or out
 *   PC POINTER INDEX SCALE DISPLACEMENT   an access that zeroing POINTER would move to page 0
 *   PC                                    an access that it would not, this time
 *
 * Registers are printed as indexes of a signal context's gregs.
 */
#include <Zydis/Zydis.h>
#include <dirent.h>
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
	NULL_PAGE = 4096,
	LOWEST_POINTER = 65536,
	STACK_SIZE = 8 << 20
};

/* In the order of ZYDIS_REGISTER_RAX and those after it. */
static const int greg_of[] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static ZydisDecoder decoder;
static volatile sig_atomic_t finished;

static bool is_general(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15;
}

static uint64_t value_of(const struct user_regs_struct *r, ZydisRegister reg)
{
	const uint64_t values[] = {
		r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
		r->r8,	r->r9,	r->r10, r->r11, r->r12, r->r13, r->r14, r->r15
	};

	return is_general(reg) ? values[reg - ZYDIS_REGISTER_RAX] : 0;
}

/* Hints and masked moves name an address, and may not touch it. */
static bool always_accesses(const ZydisDecodedInstruction *insn)
{
	return insn->mnemonic != ZYDIS_MNEMONIC_NOP &&
	       insn->meta.category != ZYDIS_CATEGORY_PREFETCH &&
	       insn->meta.category != ZYDIS_CATEGORY_PREFETCHWT1 &&
	       insn->avx.mask.reg <= ZYDIS_REGISTER_K0;
}

/* The stack and frame pointers, globals and thread-locals are never null in a real program. */
static bool is_through_pointer(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && is_general(operand->mem.base) &&
	       operand->mem.base != ZYDIS_REGISTER_RSP && operand->mem.segment != ZYDIS_REGISTER_FS;
}

static void print_access(const struct user_regs_struct *regs, const ZydisDecodedOperandMem *mem,
			 bool idle)
{
	ZydisRegister pointer = mem->base, index = mem->index;
	int scale = is_general(index) ? mem->scale : 0;

	if (scale == 1 && value_of(regs, index) > value_of(regs, pointer)) {
		pointer = mem->index;
		index = mem->base;
	}
	if (idle || pointer == index || value_of(regs, pointer) < LOWEST_POINTER ||
	    value_of(regs, index) * scale + mem->disp.value >= NULL_PAGE ||
	    (pointer == ZYDIS_REGISTER_RBP && regs->rbp - regs->rsp < STACK_SIZE))
		printf("%llu\n", regs->rip);
	else
		printf("%llu %d %d %d %ld\n", regs->rip, greg_of[pointer - ZYDIS_REGISTER_RAX],
		       scale ? greg_of[index - ZYDIS_REGISTER_RAX] : 0, scale, mem->disp.value);
}

static void print_instruction(pid_t tid, const struct user_regs_struct *regs)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	struct iovec here = { code, sizeof(code) }, there = { (void *)regs->rip, sizeof(code) };
	ssize_t size = process_vm_readv(tid, &here, 1, &there, 1, 0);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;

	if (size <= 0 ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &insn, operands)) ||
	    !always_accesses(&insn))
		return;
	for (int i = 0; i < insn.operand_count; i++) {
		if (is_through_pointer(&operands[i])) {
			print_access(regs, &operands[i].mem,
				     insn.meta.category == ZYDIS_CATEGORY_STRINGOP && !regs->rcx);
			return;
		}
	}
}

/* orig_rax is -1 at every stop but the one that follows a system call. */
static void print_transfer(const struct user_regs_struct *regs)
{
	if ((long)regs->rax <= 0)
		return;
	switch (regs->orig_rax) {
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
		puts("input");
		break;
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendfile:
		puts("output");
		break;
	default:
		break;
	}
}

static void attach(const char *pid)
{
	struct dirent *entry;
	char path[64];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%s/task", pid);
	tasks = opendir(path);
	if (!tasks)
		err(1, "%s", path);
	while ((entry = readdir(tasks))) {
		pid_t tid = atoi(entry->d_name);

		if (tid && (ptrace(PTRACE_SEIZE, tid, 0, 0) || ptrace(PTRACE_INTERRUPT, tid, 0, 0)))
			err(1, "cannot trace thread %d", tid);
	}
	closedir(tasks);
}

/* A step costs a third as much when it wakes no other processor. */
static void share_processor(pid_t pid)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sched_setaffinity(pid, sizeof(one), &one);
}

static void finish(int signal)
{
	finished = true;
}

int main(int argc, char **argv)
{
	struct user_regs_struct regs;
	uint64_t last = 0;
	int status;
	pid_t tid;

	if (argc != 2)
		errx(2, "usage: survey PID");
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	sigaction(SIGTERM, &(struct sigaction){ .sa_handler = finish }, NULL);
	share_processor(atoi(argv[1]));
	attach(argv[1]);
	puts("ready");
	fflush(stdout);

	while (!finished && (tid = waitpid(-1, &status, __WALL)) > 0) {
		long signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);

		if (!WIFSTOPPED(status) || ptrace(PTRACE_GETREGS, tid, 0, &regs))
			continue;
		print_transfer(&regs);
		if (regs.rip != last) /* a "rep" stops once for each round */
			print_instruction(tid, &regs);
		last = regs.rip;
		ptrace(PTRACE_SINGLESTEP, tid, 0, signal);
	}
	return 0;
}
