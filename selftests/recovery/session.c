// SPDX-License-Identifier: GPL-2.0-only
/* session STYLE: a calculator that reads keys, in one of the ways in which C programs are written. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "victim.h"

enum {
	FINE,
	FAILED,
	DEEP = -1, /* the key that sets off a recursion */
};

struct state {
	char error[128];
	long result;
};

static struct state state;
static jmp_buf top;
static int depth;

/* It has no error path at all. */
KEPT static void print_value(long key)
{
	printf("value %ld\n", *find(key));
}

/* Its caller claims success whatever happens. */
KEPT static void store_value(long key)
{
	state.result = *find(key);
}

KEPT static long get_value(long key)
{
	return *find(key);
}

static void drops(long key)
{
	print_value(key);
	served++;
}

KEPT static int fail(struct state *in, const char *why)
{
	snprintf(in->error, sizeof(in->error), "%s", why);
	return FAILED;
}

KEPT static int evaluate(struct state *in, long key)
{
	if (key > 1000)
		return fail(in, "the key is too large");
	in->result = *find(key);
	return FINE;
}

static void forwards(long key)
{
	if (evaluate(&state, key) == FINE)
		printf("value %ld\n", state.result);
	else
		printf("Error: %s\n", state.error);
}

/* Nothing here raises: the handler is only known by its jmp_buf. */
static void jumps(long key)
{
	if (setjmp(top)) {
		fputs("interrupted\n", stderr);
		return;
	}
	printf("value %ld\n", get_value(key));
}

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	depth = 0;
	longjmp(top, 1);
}

/* Its last call before the stack runs out is nearly always malloc(), which holds a lock. */
KEPT static long recurse(long key)
{
	void *volatile block = malloc(2000 + depth++ % 999);
	long value;

	free(block);
	value = key == DEEP ? recurse(key) : *find(key);
	depth--;
	return value;
}

static long (*volatile hook)(long key);

static void raises(long key)
{
	if (setjmp(top))
		return;
	if (key > 1000)
		raise_error("the key is too large");
	printf("value %ld\n", key == 999 ? hook(key) : recurse(key));
}

#ifdef __aarch64__
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x1; ldp x29, x30, [sp], #16; ret */
static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
#else
/* push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret */
static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
#endif

static void generated(long key)
{
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, (char *)page + sizeof(code));
	if (setjmp(top))
		return;
	if (key > 1000)
		raise_error("the key is too large");
	printf("value %ld\n", ((long (*)(long, long (*)(long)))page)(key, get_value));
}

/* It counts its depth, and has no means to unwind. */
KEPT static void descend(long key)
{
	depth++;
	if (key == DEEP)
		descend(key);
	if (depth == 1)
		printf("value %ld\n", key);
	depth--;
}

static sem_t asked, answered;
static long job;
static int job_status;

KEPT static int compute(long key)
{
	if (key > 1000)
		return -1;
	state.result = *find(key);
	return 0;
}

static void *work(void *unused)
{
	while (!sem_wait(&asked)) {
		if (compute(job) < 0)
			job_status = FAILED;
		else
			job_status = FINE, served++;
		sem_post(&answered);
	}
	return NULL;
}

static void delegates(long key)
{
	static pthread_t worker;

	if (!worker)
		pthread_create(&worker, NULL, work, NULL);
	job = key;
	sem_post(&asked);
	sem_wait(&answered);
	if (job_status == FAILED)
		fputs("error: the worker failed\n", stderr);
	else
		printf("value %ld\n", state.result);
}

static char *volatile guarded;

static void repair_or_abort(int signal, siginfo_t *info, void *context)
{
	if (info->si_addr != guarded)
		abort();
	mprotect(guarded, 1, PROT_WRITE);
}

static void repairs(long key)
{
	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_sigaction = repair_or_abort, .sa_flags = SA_SIGINFO },
		  NULL);
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*(volatile char *)guarded = 1;
	raises(key);
}

KEPT static void commit(long key)
{
	if (!key && fsync(-1))
		abort();
	served++;
}

KEPT static void insist(long key)
{
	if (!key) {
		fputs("the books do not balance\n", stderr);
		*(volatile int *)NULL = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
	}
	served++;
}

/* With 0 the mutex is null, and with 999 it can be read but not written. */
KEPT static void take_mutex(long key)
{
	void *mutex = key ? mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : NULL;

	if (!key || key == 999)
		pthread_mutex_lock(mutex); /* NOLINT(clang-analyzer-core.NonNullParamChecker) */
	served++;
}

/* Runs @check under a handler that would take any ordinary fault. */
static void stop_in(void (*check)(long key), long key)
{
	if (setjmp(top))
		return;
	if (key > 1000)
		raise_error("the key is too large");
	check(key);
	printf("value %ld\n", get_value(key));
}

static void syncs(long key)
{
	stop_in(commit, key);
}

static void locks(long key)
{
	stop_in(take_mutex, key);
}

static void insists(long key)
{
	stop_in(insist, key);
}

static const struct {
	const char *name;
	void (*run)(long key);
} styles[] = {
	{ "drops", drops },	{ "forwards", forwards },   { "jumps", jumps },
	{ "raises", raises },	{ "generated", generated }, { "counts", descend },
	{ "repairs", repairs }, { "delegates", delegates }, { "syncs", syncs },
	{ "insists", insists }, { "locks", locks },
};

static void *converse(void *style)
{
	long key;

	while (ask(&key)) {
		if (served)
			continue;
		if (!strcmp(style, "claims"))
			store_value(key), printf("value stored\n");
		if (!strcmp(style, "prints"))
			printf("value %ld\n", get_value(key));
		for (size_t i = 0; i < sizeof(styles) / sizeof(*styles); i++)
			if (!strcmp(style, styles[i].name))
				styles[i].run(key);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	if (argc < 3)
		return !!converse(argv[1]);
	pthread_create(&thread, NULL, converse, argv[1]);
	return pthread_join(thread, NULL);
}
