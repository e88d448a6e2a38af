// SPDX-License-Identifier: GPL-2.0-only
/* Commands for what only arm64 has. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands.h"

enum {
	INSN_SIZE = 4,
	TAG_SHIFT = 56,
};

static long *volatile nowhere;
static unsigned char *page;

static __attribute__((noinline)) long padded(void)
{
	return getpid() + 1;
}

/* Calls past a landing pad. */
COMMAND(pad)
{
	long (*volatile inside)(void) = (long (*)(void))((char *)padded + INSN_SIZE);

	*answer = inside();
	return 0;
}

/* Returns to the right place, with a wrong signature. */
static __attribute__((noinline)) void forge(void)
{
	volatile uint64_t *record = __builtin_frame_address(0);

	record[1] ^= 1UL << 50 | !getpid();
}

COMMAND(forge)
{
	forge();
	*answer = 0;
	return 0;
}

/* The processor ignores the top byte, but a pointer that has only that is no null pointer. */
COMMAND(tagged)
{
	if (argument < 0)
		return -1;
	*answer = *(long *)((uintptr_t)nowhere | 0x2aUL << TAG_SHIFT);
	return 0;
}

/* A trap that a test for anything but zero leads to, while the flags tell of equality. */
COMMAND(stop)
{
	if (argument < 0)
		return -1;
	__asm__ volatile("cmp %0, %0; cbz %0, 1f; brk #1000; 1:" : : "r"(argument) : "cc");
	*answer = 0;
	return 0;
}

static void open_page(int signo)
{
	mprotect(page, 1, PROT_READ | PROT_WRITE);
}

/* Faults on purpose in a store of SVE, and answers with how many of its bytes then arrived. */
COMMAND(sve)
{
	long length;

	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = open_page }, NULL);
	__asm__ volatile(".arch_extension sve\n"
			 "ptrue p0.b; index z0.b, #1, #1; st1b z0.b, p0, [%1]; cntb %0"
			 : "=r"(length)
			 : "r"(page)
			 : "v0", "memory");
	for (*answer = 0; *answer < length && page[*answer] == *answer + 1;)
		++*answer;
	return 0;
}

const struct command more_commands[] = {
	ENTRY(pad), ENTRY(forge), ENTRY(tagged), ENTRY(stop), ENTRY(sve), { NULL },
};
