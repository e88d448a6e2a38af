// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/inject.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

uint64_t inject_find_instruction(pid_t tid)
{
	const Elf64_Ehdr *ours = (void *)getauxval(AT_SYSINFO_EHDR);
	uint64_t theirs = proc_auxv(tid, AT_SYSINFO_EHDR), address;
	const struct code_bytes *code = &arch.syscall_code;
	const Elf64_Phdr *text;
	const char *found;
	char seen[8];

	if (!ours || !theirs)
		return 0;
	/* All native tasks have one image, whose first segment is the whole of it. */
	text = (const void *)((const char *)ours + ours->e_phoff);
	found = memmem(ours, text->p_filesz, code->bytes, code->size);
	if (!found)
		return 0;
	address = theirs + (found - (const char *)ours);
	if (tracee_read(tid, address, seen, code->size) != (ssize_t)code->size)
		return 0;
	return memcmp(seen, code->bytes, code->size) ? 0 : address;
}

/* Runs the task to a stop of the kind @wanted. Any other signal that it stops for is delivered. */
static int run_to(struct injector *task, int signo, int wanted)
{
	for (;;) {
		unsigned long child;
		int stop;

		if (ptrace(PTRACE_SYSCALL, task->tid, 0, (long)signo))
			return -ESRCH;
		stop = stop_next(task->tid);
		if (stop < 0 || stop == wanted)
			return stop < 0 ? stop : 0;
		/* SIGSTOP cannot be blocked. Anything else is a fault of the borrowed instruction. */
		signo = stop_event(stop) ? 0 : stop;
		if (signo && signo != SIGSTOP)
			return -EFAULT;
		if (stop_event(stop) == PTRACE_EVENT_STOP && stop != PLAIN_STOP)
			task->job_stopped = true;
		if (stop_event(stop) == PTRACE_EVENT_CLONE &&
		    !ptrace(PTRACE_GETEVENTMSG, task->tid, 0, &child))
			task->child = child;
	}
}

static void window_open(struct injector *task, const struct regs *regs, uint64_t blocked)
{
	ptrace(PTRACE_SETOPTIONS, task->tid, 0, TRACE_OPTIONS | PTRACE_O_EXITKILL);
	tracee_set_mask(task->tid, blocked);
	tracee_set_regs(task->tid, regs);
}

static void window_close(struct injector *task)
{
	/* A task that came with no signal is a clone of ours, which must never run alone. */
	if (!task->signo)
		return;
	tracee_set_regs(task->tid, &task->regs);
	if (task->vectors)
		tracee_set_vectors(task->tid, task->vectors);
	tracee_set_mask(task->tid, task->blocked);
	ptrace(PTRACE_SETOPTIONS, task->tid, 0, TRACE_OPTIONS);
}

static long call_once(struct injector *task, const struct system_call *call)
{
	struct regs regs = task->regs;
	/* A signal that is passed on while blocked goes back to its queue, with its siginfo. */
	int signo = task->moved ? 0 : task->signo, error;

	arch.syscall_prepare(&regs, task->instruction, call);
	window_open(task, &regs, ~0ULL);
	task->moved = true;
	error = run_to(task, signo, SYSCALL_STOP);
	error = error ?: run_to(task, 0, SYSCALL_STOP);
	error = error ?: tracee_get_regs(task->tid, &regs);
	window_close(task);
	return error ?: regs_result(&regs);
}

long inject_call(struct injector *task, const struct system_call *call)
{
	long result;

	task->child = 0;
	/* clone() backs out when SIGSTOP or a freezer is pending. */
	do
		result = call_once(task, call);
	while (result == -ERESTARTNOINTR);
	return result;
}

long inject_clone(struct injector *parent, unsigned long flags, struct injector *child)
{
	long result = INJECT(parent, SYS_clone, flags);

	*child = (struct injector){ parent->child, parent->instruction, parent->regs };
	if (result >= 0 && child->tid)
		stop_next(child->tid);
	return result;
}

int inject_return(struct injector *task)
{
	struct regs regs = task->regs;
	int error;

	if (!task->moved)
		return 0;
	arch.syscall_forget(&regs);
	window_open(task, &regs, ~signal_bit(task->signo));
	/* PTRACE_SETSIGMASK does not make a task look at what is pending. An interrupt does. */
	ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
	error = run_to(task, 0, task->signo);
	window_close(task);
	task->moved = false;
	/* It then reports the job's stop again, if that still holds, before it runs. */
	if (task->job_stopped)
		ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
	return error;
}
