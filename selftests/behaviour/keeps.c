// SPDX-License-Identifier: GPL-2.0-only
/* Callers whose own values must outlast a callee that is made to fail. */
#include <stdio.h>
#include <unistd.h>

#include "commands.h"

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

const struct command more_commands[] = { ENTRY(doubles), { NULL } };
