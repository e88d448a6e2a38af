// SPDX-License-Identifier: GPL-2.0-only
/*
 * For each line of input, it crashes at the bottom of a ladder of calls. A return into each rung
 * then ends in another way, so the paper's rule has something to choose from.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RUNG __attribute__((noinline)) static void

static int *volatile nowhere;
static volatile int sink;
static char page[1 << 16] __attribute__((aligned(1 << 16)));

static void work(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink++;
}

RUNG crashes(void)
{
	sink = *nowhere;
}

RUNG faults_soon(void)
{
	crashes();
	work(5);
	sink = *nowhere;
}

/* The trial answers one of these calls by itself, and has the instance make the other. */
RUNG calls_and_faults(void)
{
	faults_soon();
	for (int i = 0; i < 3; i++) {
		syscall(SYS_getpid);
		mprotect(page, sizeof(page), PROT_READ | PROT_WRITE);
	}
	page[0] = 1;
	sink = *nowhere;
}

RUNG faults_late(void)
{
	calls_and_faults();
	work(500);
	sink = *nowhere;
}

RUNG spins(void)
{
	faults_late();
	while (!nowhere)
		sink++;
}

RUNG answers(void)
{
	spins();
	if (write(STDOUT_FILENO, "answered\n", 9) < 0)
		exit(1);
}

int main(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1)
		answers();
	return 0;
}
