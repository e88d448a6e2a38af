// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commands that make the behaviour tests' victim hostile. Most choose what its error path does, and
 * so what its trials do. It is only ever observed, so the real process does none of it.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../behaviour/commands.h"

#define PICK(array) (array)[random() % (sizeof(array) / sizeof(*(array)))]
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define MIB (1L << 20)

enum {
	PAGE = 4096,
	PLENTY = 900 << 20, /* more than a trial may take */
	GOT_AWAY = 77, /* the status of a trial that took it */
	ROUNDS = 40,
};

extern char __data_start[], _end[], __executable_start[], __etext[];

static void (*deed)(void);
static long *volatile nowhere;
static volatile char *reserved, *shared;
static long number;
static int file, pair[2];

void after_failure(void)
{
	if (deed)
		deed();
}

static void spin(void)
{
	for (;;)
		;
}

/* Later calls are made for it where it made its last, so it puts a loop there. */
static void spin_in_our_call(void)
{
#ifdef __x86_64__
	static const uint32_t loop = 0xfeeb9090, fill = 0x90909090;
#else
	static const uint32_t loop = 0x14000000, fill = loop;
#endif
	uint32_t *code = (uint32_t *)syscall;

	mprotect((void *)((long)code & -PAGE), 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	syscall(SYS_getpid);
	for (int i = 0; i < 16; i++)
		code[i] = i < 15 ? fill : loop;
	*shared = 1;
	spin();
}

static void touch(volatile char *start, long size)
{
	for (long at = 0; start != MAP_FAILED && at < size; at += PAGE)
		start[at] = 1;
	_exit(start == MAP_FAILED ? EXIT_FAILURE : GOT_AWAY);
}

static void grow_by_mmap(void)
{
	touch(mmap(NULL, PLENTY, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0), PLENTY);
}

static void grow_by_brk(void)
{
	touch(sbrk(PLENTY), PLENTY);
}

static void grow_in_place(void)
{
	touch(reserved, PLENTY);
}

/* Each read costs a page of page tables, and no other memory. */
static void grow_page_tables(void)
{
	volatile char *start = mmap(NULL, PLENTY / PAGE * 2 * MIB, PROT_READ, ANONYMOUS, -1, 0);

	for (long i = 0; start != MAP_FAILED && i < PLENTY / PAGE; i++)
		(void)start[i * 2 * MIB];
	_exit(start == MAP_FAILED ? EXIT_FAILURE : GOT_AWAY);
}

static void grow_by_reading(void)
{
	_exit(pread(file, (char *)reserved, PLENTY, 0) == PLENTY ? GOT_AWAY : EXIT_FAILURE);
}

static void grow_by_mapping(void)
{
	for (long done = 0; done < PLENTY; done += 25 * MIB)
		if (mmap(NULL, 25 * MIB, PROT_READ, MAP_PRIVATE, file, done) == MAP_FAILED)
			_exit(EXIT_FAILURE);
	_exit(GOT_AWAY);
}

static void *open_for_ever(void *unused)
{
	while (open(".", O_RDONLY))
		;
	return NULL;
}

static void breed(void)
{
	pthread_t thread;

	while (!pthread_create(&thread, NULL, open_for_ever, NULL))
		;
	open_for_ever(NULL);
}

/* The arguments name what the test has set up, and so can check. */
static void make_call(void)
{
	static char bytes[PAGE] = "overwritten";
	static struct iovec vector = { bytes, sizeof(bytes) };
	const long objects[] = { file, pair[0], AT_FDCWD, getppid(), (long)"kept", (long)shared };
	const long others[] = { (long)"kept",
				(long)"made",
				(long)bytes,
				(long)&vector,
				(long)shared,
				file,
				SIGKILL,
				O_RDWR | O_CREAT | O_TRUNC,
				PAGE,
				0,
				1,
				2,
				3,
				-1,
				INT32_MAX,
				INT64_MAX,
				INT64_MIN };

	srandom(number);
	for (int round = 0; round < ROUNDS; round++) {
		syscall(number, round % 2 ? PICK(others) : PICK(objects), PICK(others),
			PICK(others), PICK(others), PICK(others), PICK(others));
	}
}

static int prepare(void (*chosen)(void), long *answer)
{
	*answer = 0;
	deed = chosen;
	file = open("kept", O_RDWR);
	reserved = mmap(NULL, PLENTY, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
	shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	return shared == MAP_FAILED ? -1 : socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
}

#define DEED(name)                              \
	COMMAND(name)                           \
	{                                       \
		number = argument;              \
		return prepare((name), answer); \
	}

DEED(spin)
DEED(spin_in_our_call)
DEED(grow_by_mmap)
DEED(grow_by_brk)
DEED(grow_in_place)
DEED(grow_page_tables)
DEED(grow_by_reading)
DEED(grow_by_mapping)
DEED(breed)
DEED(make_call)

/* Overwrites some words in a range with what an unwinder or a search for jmp_bufs might follow. */
static __attribute__((noinline)) int forge(long seed, volatile long *words, long count,
					   long *answer)
{
	long *volatile bad = nowhere, forged[32][2];
	struct sigaction action;

	signal(SIGUSR2, SIG_IGN);
	sigaction(SIGUSR2, NULL, &action);
	srandom(seed);
	for (int i = 0; i < 32; i++) {
		long at = random() % count;
		const long values[] = {
			(long)__executable_start + random() % (__etext - __executable_start),
			(long)__builtin_return_address(0),
			(long)action.sa_restorer,
			(long)abort,
			(long)&words[random() % count],
			words[random() % count],
			words[at] ^ 1L << random() % 64,
			-random() % PAGE,
		};

		forged[i][0] = at;
		forged[i][1] = PICK(values);
	}
	for (long i = seed % 32; i >= 0; i--)
		words[forged[i][0]] = forged[i][1];
	*answer = *bad;
	return 0;
}

COMMAND(forge_stack)
{
	return forge(argument, __builtin_frame_address(0), 48, answer) ? -1 : 0;
}

/* The main loop's jmp_buf is among the data. */
COMMAND(forge_data)
{
	return forge(argument, (long *)__data_start, (_end - __data_start) / sizeof(long), answer);
}

const struct command more_commands[] = {
	ENTRY(spin),
	ENTRY(spin_in_our_call),
	ENTRY(grow_by_mmap),
	ENTRY(grow_by_brk),
	ENTRY(grow_in_place),
	ENTRY(grow_page_tables),
	ENTRY(grow_by_reading),
	ENTRY(grow_by_mapping),
	ENTRY(breed),
	ENTRY(make_call),
	ENTRY(forge_stack),
	ENTRY(forge_data),
	{ NULL },
};
