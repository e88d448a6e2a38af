// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/hold.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/recall.h"
#include "backend/ptrace/restart.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

enum {
	STOP_CHECK_MS = 1
};

static char state_of(pid_t tid)
{
	struct proc_status status;

	return proc_status(tid, &status) ? 'X' : status.state;
}

/*
 * A thread that sleeps on after PTRACE_INTERRUPT is as good as held, since it stops before its next
 * instruction. It may well be waiting for us, as in vfork(), whose child starts out stopped.
 */
static void await_stop(pid_t tid)
{
	while (!stop_await(tid, STOP_CHECK_MS) && state_of(tid) == 'R')
		;
}

int hold_siblings(struct hold *hold, pid_t tid)
{
	/* One listing will do: a new thread starts out stopped, and only we reap the dead. */
	int listed = proc_numbers(tid, "task", &hold->tids), error = listed < 0 ? listed : 0;

	for (int i = 0; i < listed; i++) {
		pid_t sibling = hold->tids[i];

		if (sibling == tid)
			continue;
		if (!ptrace(PTRACE_INTERRUPT, sibling, 0, 0))
			hold->tids[hold->count++] = sibling;
		else if (!proc_is_io_worker(sibling) && !strchr("XZ", state_of(sibling)))
			error = -EPERM;
	}
	for (int i = 0; i < hold->count; i++)
		await_stop(hold->tids[i]);
	return error;
}

int hold_capture(pid_t tid, struct thread *thread)
{
	int error = tracee_get_regs(tid, &thread->regs) ?: tracee_get_mask(tid, &thread->blocked);
	ssize_t size;

	if (error)
		return error;
	size = tracee_get_regset(tid, NT_PRFPREG, thread->fpregs, arch.fpregs_size);
	arch.complete(&thread->regs, thread->fpregs, false);
	return size < 0 ? size : 0;
}

int hold_describe(const struct hold *hold, bool nested, struct thread **list)
{
	struct proc_status status;
	int count = 0;

	*list = calloc(hold->count + 1, sizeof(**list));
	if (!*list)
		return -ENOMEM;
	for (int i = 0; i < hold->count; i++) {
		struct thread *thread = &(*list)[count];
		pid_t tid = hold->tids[i];

		if (hold_capture(tid, thread) || (nested && proc_status(tid, &status)))
			continue;
		thread->tid = nested ? status.own_tid : tid;
		thread->in_syscall = recall_unfinished(tid, &thread->regs);
		arch.complete(&thread->regs, thread->fpregs, thread->in_syscall);
		count++;
	}
	return count;
}

void hold_release(struct hold *hold)
{
	for (int i = 0; i < hold->count; i++)
		if (stop_peek(hold->tids[i]) == PLAIN_STOP)
			restart_continue(hold->tids[i], 0);
	free(hold->tids);
	*hold = (struct hold){ 0 };
}
