// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into a program, makes one of its own instructions access a null pointer, once.
 *
 * The harness writes a plan and sends ARM_SIGNAL. A breakpoint counts the executions of the planned
 * instruction. At the chosen one, the handler takes it away, zeroes the pointer and returns, so the
 * kernel raises the SIGSEGV, with no frame of ours on the stack. The handler stays, for any other
 * thread that has met the breakpoint or is stepping over it.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define ARM_SIGNAL (SIGRTMAX - 3)

enum {
	INT3 = 0xcc,
	TRAP_FLAG = 0x100,
	NULL_PAGE = 4096
};

/* As injector.py packs it. Registers are indexes of gregs. */
static struct {
	uint8_t *segment;
	size_t segment_size;
	volatile uint8_t *instruction;
	int64_t executions;
	int64_t pointer, index, scale, displacement;
} plan;

static char plan_path[PATH_MAX];
static struct sigaction their_trap;
static uint8_t their_byte;
static pid_t armed_pid; /* 0 once it is over */
static atomic_flag busy;

static void disarm(void)
{
	*plan.instruction = their_byte;
	mprotect(plan.segment, plan.segment_size, PROT_READ | PROT_EXEC);
	armed_pid = 0;
}

/* A pointer that is zeroed and does not fault would be silent corruption, and no fair test. */
static bool would_fault(const greg_t *regs)
{
	return (uint64_t)(regs[plan.index] * plan.scale + plan.displacement) < NULL_PAGE;
}

static void at_breakpoint(greg_t *regs)
{
	regs[REG_RIP]--;
	if (!armed_pid)
		return;
	if (getpid() != armed_pid) {
		disarm();
	} else if (--plan.executions > 0 || !would_fault(regs)) {
		*plan.instruction = their_byte;
		regs[REG_EFL] |= TRAP_FLAG;
	} else {
		disarm();
		unlink(plan_path); /* tells the harness */
		regs[plan.pointer] = 0;
	}
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	int saved = errno;

	while (atomic_flag_test_and_set(&busy))
		sched_yield();
	if (info->si_code == SI_KERNEL && regs[REG_RIP] - 1 == (greg_t)plan.instruction) {
		regs[REG_EFL] &= ~TRAP_FLAG;
		at_breakpoint(regs);
	} else if (!(regs[REG_EFL] & TRAP_FLAG)) {
		sigaction(SIGTRAP, &their_trap, NULL);
		raise(SIGTRAP);
	} else if (regs[REG_RIP] != (greg_t)plan.instruction) { /* a "rep" steps in place */
		regs[REG_EFL] &= ~TRAP_FLAG;
		if (armed_pid)
			*plan.instruction = INT3;
	}
	atomic_flag_clear(&busy);
	errno = saved;
}

static void on_arm(int signal)
{
	struct sigaction trap = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	int saved = errno;
	int fd = open(plan_path, O_RDONLY);

	/* The whole segment, so that the program's mappings are not left split. */
	if (fd >= 0 && read(fd, &plan, sizeof(plan)) == sizeof(plan) &&
	    !mprotect(plan.segment, plan.segment_size, PROT_READ | PROT_WRITE | PROT_EXEC)) {
		armed_pid = getpid();
		sigfillset(&trap.sa_mask);
		sigaction(SIGTRAP, &trap, &their_trap);
		their_byte = *plan.instruction;
		*plan.instruction = INT3;
	}
	if (fd >= 0)
		close(fd);
	errno = saved;
}

/* An interactive zsh resets every signal. glibc's ssignal() is its signal() by another name. */
sighandler_t signal(int number, sighandler_t handler)
{
	return number == ARM_SIGNAL ? SIG_DFL : ssignal(number, handler);
}

/* Apache blocks it in every thread. glibc's sigprocmask() does not come back here. */
int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	sigset_t others;

	if (set) {
		others = *set;
		sigdelset(&others, ARM_SIGNAL);
	}
	return sigprocmask(how, set ? &others : NULL, old) ? errno : 0;
}

__attribute__((constructor)) static void await_plan(void)
{
	struct sigaction arm = { .sa_handler = on_arm, .sa_flags = SA_RESTART | SA_RESETHAND };
	const char *path = getenv("CAMPAIGN_PLAN");

	if (!path)
		return;
	snprintf(plan_path, sizeof(plan_path), "%s", path);
	sigaction(ARM_SIGNAL, &arm, NULL);
}
