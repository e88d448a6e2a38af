// SPDX-License-Identifier: GPL-2.0-only
/* A running total, a command for each way to crash, and commands that set the scene. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"

enum {
	PAGE = 4096
};

static long total;
static long *volatile nowhere;
static long *volatile guarded;
static _Atomic long interruptions;

__attribute__((weak)) void after_failure(void)
{
}

COMMAND(add)
{
	if (argument < 0)
		return -1;
	*answer = total += argument;
	return 0;
}

COMMAND(total)
{
	*answer = total;
	return 0;
}

COMMAND(null)
{
	if (argument < 0)
		return -1;
	*answer = nowhere[argument];
	return 0;
}

COMMAND(call)
{
	static long (*volatile unset)(void);

	if (argument < 0)
		return -1;
	*answer = unset(); /* NOLINT(clang-analyzer-core.CallAndMessage) */
	return 0;
}

COMMAND(divide)
{
	if (argument < 0)
		return -1;
	*answer = total / argument;
	return 0;
}

COMMAND(bus)
{
	const long *empty = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	if (empty == MAP_FAILED)
		return -1;
	*answer = *empty;
	return 0;
}

static __attribute__((noinline)) int descend(long depth, long *answer)
{
	volatile char frame[64] = { 1 };

	if (depth < 0 || descend(depth + 1, answer) < 0)
		return -1;
	*answer += frame[0];
	return 0;
}

COMMAND(stack)
{
	return descend(argument, answer);
}

COMMAND(assert)
{
	if (argument < 0)
		return -1;
	assert(argument > 0);
	*answer = argument;
	return 0;
}

COMMAND(illegal)
{
	if (argument < 0)
		return -1;
	if (!argument)
		__builtin_trap();
	*answer = argument;
	return 0;
}

COMMAND(wild)
{
	return do_null(argument + (1L << 33), answer);
}

COMMAND(abort)
{
	if (!argument)
		abort();
	return do_add(argument, answer);
}

COMMAND(free)
{
	void *volatile block = malloc(1);

	free(block);
	free(block); /* NOLINT(clang-analyzer-unix.Malloc) */
	return do_total(argument, answer);
}

COMMAND(smash)
{
	volatile char small[8], *volatile start = small;

	for (size_t i = 0; i < 2 * sizeof(small); i++)
		start[i] = 'x';
	return do_total(argument, answer);
}

COMMAND(jump)
{
	return ((int (*)(long, long *)) & total)(argument, answer) + 1;
}

COMMAND(vfork)
{
	int status;

	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (!vfork())
		_exit(do_null(argument, answer));
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	wait(&status);
	*answer = WTERMSIG(status);
	return 0;
}

/* The child takes the next commands, and the parent answers with the signal that ended it. */
COMMAND(fork)
{
	int status = 0;

	if (fork())
		wait(&status);
	*answer = WTERMSIG(status);
	return 0;
}

static void report_and_die(int signo)
{
	static const char report[] = "victim: crash report\n";

	if (write(STDERR_FILENO, report, strlen(report)) > 0)
		signal(signo, SIG_DFL);
	raise(signo);
}

COMMAND(reporter)
{
	signal(SIGSEGV, report_and_die);
	return do_total(argument, answer);
}

/* A write barrier: it opens the guarded page, and gives up on any other fault. */
static void repair(int signo, siginfo_t *info, void *context)
{
	if (info->si_addr == guarded)
		mprotect(guarded, PAGE, PROT_READ | PROT_WRITE);
	else
		signal(signo, SIG_DFL);
}

static sigjmp_buf probed;

static void give_up_probe(int signo)
{
	siglongjmp(probed, 1);
}

/* Has a handler only while it tries an address. Answers with whether there is one afterwards. */
COMMAND(probe)
{
	struct sigaction action;

	if (argument) {
		signal(SIGSEGV, give_up_probe);
		if (!sigsetjmp(probed, 1))
			*answer = *nowhere;
		signal(SIGSEGV, SIG_DFL);
	}
	sigaction(SIGSEGV, NULL, &action);
	*answer = action.sa_handler != SIG_DFL;
	return 0;
}

/* Takes that many faults on purpose, and answers with how many it has taken in all. */
COMMAND(barrier)
{
	static char stack[1 << 16];
	struct sigaction action = { .sa_sigaction = repair, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	if (!guarded) {
		guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
		sigaction(SIGSEGV, &action, NULL);
	}
	for (long i = 0; i < argument; i++) {
		mprotect(guarded, PAGE, PROT_NONE);
		*answer = ++*guarded;
	}
	return 0;
}

static void *wait_for_ever(void *unused)
{
	static int poll;
	struct epoll_event event;

	if (!poll)
		poll = epoll_create1(0);
	while (epoll_wait(poll, &event, 1, -1) < 0)
		interruptions++;
	return NULL;
}

/* Starts that many threads, and answers with how often any has seen its wait fail. */
COMMAND(threads)
{
	pthread_t thread;

	for (long i = 0; i < argument; i++)
		if (pthread_create(&thread, NULL, wait_for_ever, NULL))
			return -1;
	*answer = interruptions;
	return 0;
}

/* Makes that many mappings, which alternate in protection so that they stay apart. */
COMMAND(mappings)
{
	for (long i = 0; i < argument; i++)
		if (mmap(NULL, PAGE, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
			return -1;
	return do_total(argument, answer);
}

const struct command commands[] = {
	ENTRY(add),   ENTRY(total),   ENTRY(null),     ENTRY(call), ENTRY(divide),   ENTRY(bus),
	ENTRY(stack), ENTRY(assert),  ENTRY(illegal),  ENTRY(wild), ENTRY(abort),    ENTRY(free),
	ENTRY(smash), ENTRY(jump),    ENTRY(vfork),    ENTRY(fork), ENTRY(reporter), ENTRY(barrier),
	ENTRY(probe), ENTRY(threads), ENTRY(mappings), { NULL },
};
