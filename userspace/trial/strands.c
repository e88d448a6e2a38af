// SPDX-License-Identifier: GPL-2.0-only
#include "trial/strands.h"

#include <elf.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "context/libc.h"
#include "process/tracee.h"
#include "trial/clocks.h"
#include "trial/sandbox.h"

enum {
	MAX_NEW = 64,
	FIRST_NEW_TID = 1 << 22, /* PID_MAX_LIMIT */
	MAX_EXPIRIES = 8,
	MAX_TURNS = 4,
	/* After so many polls that find nothing, or sleeps between them, a program is waiting. */
	MAX_IDLE_POLLS = 100,
	MAX_NAPS = 4,
	LINGER_MS = 5000, /* a write that is put off for longer is not seen */
	POLLING_MS = 100, /* a thread that sleeps no longer is polling for something */
};

void strands_init(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;

	*strands = (struct strands){ xcalloc(1, sizeof(*strands->all)), 1 };
	strands->all->thread = sandbox->context->thread;
}

void strands_deinit(struct strands *strands)
{
	for (unsigned int i = 0; i < strands->count; i++)
		free(strands->all[i].vectors);
	free(strands->all);
}

long strand_block(struct sandbox *sandbox, struct wait wait)
{
	struct strands *strands = &sandbox->strands;
	struct strand *strand = strand_current(strands);

	strand->wait = wait;
	strand->changes = sandbox->files.changes;
	strand->began_ms = sandbox->ahead_ms;
	if (wait.kind == WAIT_SLEEP && strands_in_faulter(strands)) {
		strands->naps += strands->polled;
		strands->polled = false;
	}
	return 0;
}

bool strand_only_polls(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;

	strands->polled |= strands_in_faulter(strands);
	return strands->idle_polls++ >= MAX_IDLE_POLLS ||
	       (strands_in_faulter(strands) && strands->naps >= MAX_NAPS);
}

static void finish_call(struct strand *strand, long result)
{
	strand->wait.kind = WAIT_NONE;
	arch.set(&strand->thread.regs, arch.result, result);
}

/* Asks the model again, without running the strand. */
static void retry(struct sandbox *sandbox, unsigned int index)
{
	struct strands *strands = &sandbox->strands;
	unsigned int current = strands->current;
	struct system_call call = strands->all[index].call;
	long result;

	strands->current = index;
	strands->all[index].wait.kind = WAIT_NONE;
	result = sandbox_answer(sandbox, &call);
	if (strands->all[index].wait.kind == WAIT_NONE)
		finish_call(&strands->all[index], result);
	strands->current = current;
}

static bool waits_for_descriptors(long number)
{
	static const long numbers[] = {
		SYS_accept,	    SYS_accept4,     SYS_rt_sigtimedwait, SYS_read,  SYS_readv,
		SYS_recvfrom,	    SYS_recvmsg,     SYS_POLL_MS,	  SYS_ppoll, SYS_pselect6,
		SYS_SELECT_TIMEVAL, SYS_epoll_pwait, SYS_epoll_pwait2,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (numbers[i] == number)
			return true;
	return false;
}

/* What a held thread was waiting for. Where the model must say, it is asked only when needed. */
static void resume_waiting(struct sandbox *sandbox, struct strand *strand)
{
	const struct system_call *call = &strand->call;
	struct wait *wait = &strand->wait;

	*wait = (struct wait){ WAIT_BUSY, .timeout_ms = -1 };
	if (!strand->thread.in_syscall)
		return;
	arch.syscall_get(&strand->thread.regs, &strand->call);
	arch.syscall_normalise(&strand->call);
	/* A call that was restarted still has its arguments: a futex, or else a clock or an array. */
	if (call->number == SYS_futex || call->number == SYS_restart_syscall) {
		wait->kind = WAIT_CONDITION;
		wait->futex = call->args[0];
		wait->timeout_ms = call->args[3] ? LONG_MAX : -1;
		wait->expired = -ETIMEDOUT;
	} else if (call->number == SYS_clock_nanosleep || call->number == SYS_nanosleep) {
		wait->kind = WAIT_SLEEP;
		wait->timeout_ms = sandbox_timeout(
			sandbox, call->args[call->number == SYS_nanosleep ? 0 : 2], 1000000);
	} else {
		wait->kind = waits_for_descriptors(call->number) ? WAIT_EVENT : WAIT_FOREVER;
	}
}

static void load_held(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;
	int count = strands->loaded ? 0 : context_siblings(sandbox->context);

	if (!strands->loaded)
		strands->all =
			xrealloc(strands->all, (1 + count + MAX_NEW) * sizeof(*strands->all));
	strands->loaded = true;
	for (int i = 0; i < count; i++) {
		struct strand *strand = &strands->all[strands->count++];

		*strand = (struct strand){ sandbox->context->siblings[i] };
		resume_waiting(sandbox, strand);
	}
}

int strands_wake(struct sandbox *sandbox, uint64_t futex, int most)
{
	struct strands *strands = &sandbox->strands;
	int woken = 0;

	load_held(sandbox);
	for (unsigned int i = 0; i < strands->count && woken < most; i++) {
		struct strand *strand = &strands->all[i];

		if (strand->wait.kind != WAIT_NONE && strand->wait.futex == futex && futex) {
			finish_call(strand, 0);
			woken++;
		}
	}
	return woken;
}

pid_t strands_add(struct sandbox *sandbox, const struct thread *thread)
{
	struct strands *strands = &sandbox->strands;
	struct strand *strand;

	load_held(sandbox);
	if (strands->count > (unsigned int)sandbox->context->sibling_count + MAX_NEW)
		return -EAGAIN;
	strand = &strands->all[strands->count++];
	*strand = (struct strand){ *thread };
	strand->thread.tid = FIRST_NEW_TID + strands->count;
	return strand->thread.tid;
}

static int find_runnable(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;

	for (unsigned int i = 0; i < strands->count; i++) {
		struct strand *strand = &strands->all[i];
		bool on_descriptors =
			strand->wait.kind >= WAIT_INPUT && strand->wait.kind <= WAIT_SIBLING;

		if (on_descriptors && strand->changes != sandbox->files.changes)
			retry(sandbox, i);
		if (strand->wait.kind == WAIT_NONE)
			return i;
	}
	return -1;
}

static bool expire(struct sandbox *sandbox, struct strand *strand, long longest_ms)
{
	if (strand->wait.kind == WAIT_BUSY || strand->wait.timeout_ms < 0 ||
	    strand->wait.timeout_ms > longest_ms || strand->expiries == MAX_EXPIRIES)
		return false;
	strand->expiries++;
	if (strand->wait.timeout_ms <= LINGER_MS)
		clocks_put_forward(sandbox, strand->began_ms + strand->wait.timeout_ms);
	finish_call(strand, strand->wait.expired);
	return true;
}

/* Finds out for how long a held thread means to wait. */
static void examine(struct sandbox *sandbox, unsigned int index)
{
	struct strand *strand = &sandbox->strands.all[index];
	const uint64_t *args = strand->call.args;

	strand->examined = true;
	if (strand->wait.kind == WAIT_EVENT) {
		retry(sandbox, index);
	} else if (strand->call.number == SYS_restart_syscall && args[0] <= CLOCK_MONOTONIC) {
		strand->wait.kind = WAIT_SLEEP;
		strand->wait.expired = 0;
		strand->wait.timeout_ms = sandbox_timeout(sandbox, args[2], 1000000);
	}
}

static int find_busy(struct strands *strands)
{
	for (unsigned int i = 1; i < strands->count; i++) {
		struct strand *strand = &strands->all[i];

		if (strand->wait.kind == WAIT_BUSY && strand->turns++ < MAX_TURNS) {
			strand->wait.kind = WAIT_NONE;
			return i;
		}
	}
	return -1;
}

/*
 * Nothing can run, and the faulting thread is not waiting for the outside. Time passes for it
 * first, since a timeout is how some ask for a lock; then busy threads get a turn; then pollers.
 */
static int find_helper(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;
	struct strand *faulter = strands->all;
	int busy;

	if (!faulter->expiries && expire(sandbox, faulter, LONG_MAX))
		return 0;
	busy = find_busy(strands);
	if (busy >= 0)
		return busy;
	for (unsigned int i = 1; i < strands->count; i++) {
		struct strand *strand = &strands->all[i];

		if (!strand->examined)
			examine(sandbox, i);
		if (strand->wait.kind == WAIT_NONE || expire(sandbox, strand, POLLING_MS))
			return i;
	}
	return faulter->wait.kind == WAIT_SLEEP && expire(sandbox, faulter, LONG_MAX) ? 0 : -1;
}

/* It has no clients and waits for events, so another thread has the terminal, and may be at work. */
static int find_reader(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;

	load_held(sandbox);
	for (unsigned int i = 1; i < strands->count; i++) {
		if (!strands->all[i].examined)
			examine(sandbox, i);
		if (strands->all[i].wait.kind == WAIT_NONE)
			return (int)i;
		if (strands->all[i].wait.kind == WAIT_INPUT)
			return -1;
	}
	return find_busy(strands);
}

static void note_reader(struct sandbox *sandbox, unsigned int index)
{
	const struct system_call *call = &sandbox->strands.all[index].call;
	struct file *input = sandbox->strands.all[index].wait.input;
	struct outcome *outcome = sandbox->outcome;
	int pending = 0;

	outcome->reads_input = true;
	outcome->handed_over = index;
	outcome->terminal = input->kind == DESCRIPTOR_TERMINAL;
	if (input->origin)
		ioctl(file_own(&sandbox->files, input), FIONREAD, &pending);
	outcome->typed_ahead = outcome->terminal ? pending : 0;
	outcome->line_may_remain =
		pending && (outcome->terminal || call->number != SYS_read || call->args[2] == 1);
	outcome->input = input->origin ? input->origin->number : -1;
}

/* A mutex has its owner's id behind its futex and a count, and a stream's lock its control block. */
static bool owns_lock(struct sandbox *sandbox, const struct strand *strand, uint64_t futex)
{
	uint64_t owner = 0;

	instance_read(&sandbox->instance, futex + 2 * sizeof(int), &owner, sizeof(owner));
	return (pid_t)owner == strand->thread.tid ||
	       owner == libc_thread(sandbox->context, &strand->thread.regs);
}

/* It waits for @reader if that has its lock, or if it has started @reader and now polls. */
static bool awaits_reader(struct sandbox *sandbox, const struct strand *reader)
{
	const struct wait *wait = &sandbox->strands.all->wait;

	if (wait->kind == WAIT_SLEEP)
		return wait->timeout_ms <= POLLING_MS && reader->thread.tid >= FIRST_NEW_TID;
	return wait->kind == WAIT_LOCK && owns_lock(sandbox, reader, wait->futex);
}

/* A thread that waits for another is idle only if some thread waits for the outside. */
static void come_to_rest(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;
	enum wait_kind kind = strands->all->wait.kind;
	bool awake = false;

	for (unsigned int i = 0; i < strands->count; i++) {
		enum wait_kind other = strands->all[i].wait.kind;

		awake |= other == WAIT_INPUT || other == WAIT_EVENT;
		if (other == WAIT_INPUT && awaits_reader(sandbox, &strands->all[i]))
			kind = WAIT_SIBLING;
		if (other == WAIT_INPUT && !sandbox->outcome->reads_input)
			note_reader(sandbox, i);
	}
	sandbox->outcome->waits_for_thread = kind == WAIT_CONDITION;
	sandbox->outcome->sockets = strands->all->wait.sockets;
	sandbox->outcome->spins = strands->idle_polls > MAX_IDLE_POLLS;
	sandbox->outcome->waits_on = strands->all->wait.client - 1;
	if (kind == WAIT_EVENT && !strands->all->wait.client)
		sandbox->outcome->watches_by = strands->all->call.number;
	if (kind == WAIT_SLEEP)
		sandbox_end(sandbox, ENDING_TIMEOUT, 0);
	else
		sandbox_end(sandbox, awake && kind != WAIT_LOCK ? ENDING_WAITS : ENDING_BLOCKED, 0);
}

static void switch_to(struct sandbox *sandbox, unsigned int index)
{
	struct strands *strands = &sandbox->strands;
	struct strand *next = &strands->all[index];
	pid_t pid = sandbox->instance.pid;

	if (index != strands->current) {
		struct thread *last = &strand_current(strands)->thread;

		tracee_get_mask(pid, &last->blocked);
		tracee_set_mask(pid, next->thread.blocked);
		tracee_get_regset(pid, NT_PRFPREG, last->fpregs, arch.fpregs_size);
		tracee_set_regset(pid, NT_PRFPREG, next->thread.fpregs, arch.fpregs_size);
	}
	if (next->vectors)
		tracee_set_vectors(pid, next->vectors);
	free(next->vectors);
	next->vectors = NULL;
	strands->current = index;
	sandbox->instance.regs = next->thread.regs;
}

static void schedule(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;
	enum wait_kind kind = strands->all->wait.kind;
	bool for_outside = kind == WAIT_INPUT || kind == WAIT_EVENT;
	int next;

	if (!for_outside || sandbox->files.changes)
		load_held(sandbox);
	next = find_runnable(sandbox);
	if (next < 0 && !for_outside)
		next = find_helper(sandbox);
	else if (next < 0 && kind == WAIT_EVENT &&
		 !descriptors_serve(&sandbox->context->descriptors))
		next = find_reader(sandbox);
	switch_to(sandbox, next < 0 ? 0 : next);
	if (next < 0)
		come_to_rest(sandbox);
}

void strands_syscall(struct sandbox *sandbox)
{
	struct instance *instance = &sandbox->instance;
	struct system_call call;
	struct strand *strand;
	long result;

	arch.syscall_get(&instance->regs, &call);
	arch.syscall_normalise(&call);
	result = sandbox_answer(sandbox, &call);
	strand = strand_current(&sandbox->strands);
	if (strand->wait.kind == WAIT_NONE) {
		arch.set(&instance->regs, arch.result, result);
		return;
	}
	instance_reveal(instance);
	strand->call = call;
	strand->thread.regs = instance->regs;
	schedule(sandbox);
}

void strands_type(struct sandbox *sandbox, const char *line)
{
	struct strands *strands = &sandbox->strands;
	struct strand *strand = strands->all;

	while (strand->wait.kind != WAIT_INPUT)
		strand++;
	if (strands->all->wait.kind == WAIT_SLEEP || strands->naps)
		strands->all->expiries = 1;
	strands->idle_polls = strands->naps = 0;
	strand->wait.input->shut = !line;
	file_receive(&sandbox->files, strand->wait.input, line ?: "", strlen(line ?: ""));
	schedule(sandbox);
}

bool strands_linger(struct sandbox *sandbox)
{
	struct strands *strands = &sandbox->strands;
	bool any = false;

	load_held(sandbox);
	for (unsigned int i = 0; i < strands->count; i++) {
		if (i && !strands->all[i].examined)
			examine(sandbox, i);
		any |= expire(sandbox, &strands->all[i], LONG_MAX);
	}
	if (!clocks_ring(sandbox) && !any)
		return false;
	clocks_put_forward(sandbox, sandbox->ahead_ms + LINGER_MS);
	schedule(sandbox);
	return true;
}

void strands_preempt(struct sandbox *sandbox)
{
	struct strand *strand = strand_current(&sandbox->strands);

	strand->vectors = xmalloc(sizeof(*strand->vectors));
	tracee_get_vectors(sandbox->instance.pid, strand->vectors);
	strand->thread.regs = sandbox->instance.regs;
	strand_block(sandbox, (struct wait){ WAIT_BUSY, .timeout_ms = -1 });
	schedule(sandbox);
}
