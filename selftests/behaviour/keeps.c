// SPDX-License-Identifier: GPL-2.0-only
/* Commands that show whether the registers of a caller, and of a system call, are kept. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "commands.h"

enum {
	TICK_US = 200000
};

static long *volatile nowhere;
static volatile double seeds[] = { 1, 20, 300, 4000 };

/* It has values of its own where the caller had its, if calls preserve any such registers. */
static __attribute__((noinline)) int spoil(long argument, long *answer)
{
	double a = seeds[0] / 7, b = seeds[1] / 7, c = seeds[2] / 7, d = seeds[3] / 7;

	if (argument < 0 || getpid() < 0)
		return -1;
	*answer = nowhere[argument];
	getppid();
	*answer += (long)(a * b + c * d);
	return 0;
}

COMMAND(doubles)
{
	double a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3];

	if (spoil(argument, answer) < 0) {
		fprintf(stderr, "kept %g\n", a + b + c + d);
		return -1;
	}
	printf("%ld %ld %ld\n", *answer, *answer / 3, *answer % 3);
	fprintf(stderr, "%g %g\n", a * (double)*answer, b * (double)*answer);
	return 0;
}

static void raise_ignored(int signo)
{
	raise(SIGWINCH);
}

/* Answers with why a wait ended, when its handler has left an ignored signal pending. */
COMMAND(wait)
{
	struct sigaction action = { .sa_handler = raise_ignored };
	int poll = epoll_create1(0);

	sigfillset(&action.sa_mask);
	sigaction(SIGALRM, &action, NULL);
	ualarm(TICK_US, TICK_US);
	*answer = epoll_wait(poll, &(struct epoll_event){ 0 }, 1, -1) < 0 ? errno : 0;
	signal(SIGALRM, SIG_IGN);
	return 0;
}

const struct command more_commands[] = { ENTRY(doubles), ENTRY(wait), { NULL } };
