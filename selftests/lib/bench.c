// SPDX-License-Identifier: GPL-2.0-only
/*
 * libreprieve against its baselines. The contenders take turns in short batches, and each figure is
 * the median batch, so a busy machine slows them alike. Exits with 1 if a section hangs.
 */
#include <err.h>
#include <linux/futex.h>
#include <pthread.h>
#include <reprieve.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	FEW_ROUNDS = 101,
	MANY_ROUNDS = 1001,
	RIVALS = 16,
	CROWD = 1000,
	LEVELS = 100,
	BINDINGS = 1000000,
};

struct contender {
	const char *name;
	void (*run)(int count);
	int batch;
	int rest_us; /* before each batch, untimed */
	double samples[MANY_ROUNDS], ns;
};

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

/* The list ends with an empty contender. */
static void race(struct contender *all, int rounds)
{
	for (int round = 0; round < rounds; round++)
		for (struct contender *one = all; one->name; one++) {
			double began;

			if (one->rest_us)
				usleep(one->rest_us);
			began = now_ns();
			one->run(one->batch);
			one->samples[round] = (now_ns() - began) / one->batch;
		}
	for (struct contender *one = all; one->name; one++) {
		qsort(one->samples, rounds, sizeof(double), compare_doubles);
		one->ns = one->samples[rounds / 2];
		printf("  %-44s %10.1f ns\n", one->name, one->ns);
	}
}

static void judge(const char *what, double ratio, double least, double most)
{
	bool met = ratio >= least && (!most || ratio <= most);

	printf("  %-44s %10.2f    target: at %s %.1f, %s\n", what, ratio, most ? "most" : "least",
	       most ?: least, met ? "met" : "MISSED");
}

static void must(int failure, const char *what)
{
	if (failure)
		errx(2, "%s failed", what);
}

static const struct reprieve_strategy *answer(const struct reprieve_error *error, void *strategy)
{
	return strategy;
}

static void raise_and_continue(int count)
{
	while (count--)
		reprieve_raise(NULL, "continue");
}

static void *nothing(void *unused)
{
	return NULL;
}

static void thread_each(int count)
{
	while (count--) {
		pthread_t thread;

		must(pthread_create(&thread, NULL, nothing, NULL), "pthread_create");
		pthread_join(thread, NULL);
	}
}

static atomic_int turn;

static void pass_turn(int to)
{
	turn = to;
	syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
}

static void await_turn(int mine)
{
	while (turn != mine)
		syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !mine, NULL);
}

static void *echo(void *unused)
{
	for (;;) {
		await_turn(1);
		pass_turn(0);
	}
	return NULL;
}

static void futex_round_trip(int count)
{
	while (count--) {
		pass_turn(1);
		await_turn(0);
	}
}

/* Before any thread is made, so that all inherit it. */
static void pin(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	must(sched_setaffinity(0, sizeof(one), &one), "sched_setaffinity");
}

static void race_raises(bool pinned)
{
	/* On one CPU, most batches must be too short for another process to cut in. */
	int batch = pinned ? 20 : 200;
	struct contender all[] = {
		{ "raise and Continue", raise_and_continue, batch },
		{ "a thread for each raise", thread_each, batch / 4 },
		{ "bare futex round trip", futex_round_trip, batch },
		{ 0 },
	};
	pthread_t thread;

	must(pthread_create(&thread, NULL, echo, NULL), "pthread_create");
	race(all, pinned ? MANY_ROUNDS : FEW_ROUNDS);
	judge("thread / raise", all[1].ns / all[0].ns, pinned ? 3 : 1, 0);
	if (pinned)
		judge("raise / futex", all[0].ns / all[2].ns, 0, 1.2);
}

static void pinned(void)
{
	pin();
	race_raises(true);
}

static void unpinned(void)
{
	race_raises(false);
}

static void rare(void)
{
	struct contender all[] = {
		{ "raise and Continue", raise_and_continue, 1, 5000 },
		{ "a thread for each raise", thread_each, 1, 5000 },
		{ 0 },
	};

	race(all, FEW_ROUNDS);
	judge("thread / raise", all[1].ns / all[0].ns, 1, 0);
}

struct share {
	void (*run)(int count);
	int count;
};

static void *run_share(void *share)
{
	((struct share *)share)->run(((struct share *)share)->count);
	return NULL;
}

static void share_out(void (*run)(int), int count)
{
	struct share share = { run, count / RIVALS };
	pthread_t threads[RIVALS];

	for (int i = 0; i < RIVALS; i++)
		must(pthread_create(&threads[i], NULL, run_share, &share), "pthread_create");
	for (int i = 0; i < RIVALS; i++)
		pthread_join(threads[i], NULL);
}

static void rivals_raise(int count)
{
	share_out(raise_and_continue, count);
}

static void rivals_make_threads(int count)
{
	share_out(thread_each, count);
}

static void rivals(void)
{
	struct contender all[] = {
		{ "raise and Continue", rivals_raise, 100 * RIVALS },
		{ "a thread for each raise", rivals_make_threads, 50 * RIVALS },
		{ 0 },
	};

	race(all, FEW_ROUNDS);
	judge("thread / raise", all[1].ns / all[0].ns, 1, 0);
}

static void among_many(void)
{
	double began = now_ns();

	pin();
	for (long i = 1; i <= BINDINGS; i++)
		must(reprieve_bind((void *)i, "continue", answer, NULL), "reprieve_bind");
	printf("  %-44s %10.1f ns\n", "bind", (now_ns() - began) / BINDINGS);
	race_raises(true);
}

static void empty(void *unused)
{
}

static void (*volatile body)(void *) = empty;

static void try_body(int count)
{
	while (count--)
		reprieve_try(body, NULL, NULL);
}

/* Nothing jumps, so the counter is safe. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

static void setjmp_body(int count)
{
	jmp_buf landing;

	while (count--)
		if (!setjmp(landing))
			body(NULL);
}

static void without_error(void)
{
	struct contender all[] = {
		{ "reprieve_try of an empty body", try_body, 50000 },
		{ "setjmp and the same call", setjmp_body, 50000 },
		{ 0 },
	};

	race(all, FEW_ROUNDS);
	judge("reprieve_try / setjmp", all[0].ns / all[1].ns, 0, 2);
}

static void raise_terminate(void *unused)
{
	reprieve_raise(NULL, "terminate");
}

static void raise_and_terminate(int count)
{
	while (count--)
		must(!reprieve_try(raise_terminate, NULL, NULL), "Terminate");
}

static char *bound_page, *other_page;

static const struct reprieve_strategy *open_bound(const struct reprieve_error *error, void *args)
{
	mprotect(bound_page, 1, PROT_WRITE);
	return &reprieve_continue;
}

static void open_other(int signo)
{
	mprotect(other_page, 1, PROT_WRITE);
}

static void fault(char *page, int count)
{
	while (count--) {
		mprotect(page, 1, PROT_NONE);
		*(volatile char *)page = 1;
	}
}

static void fault_bound(int count)
{
	fault(bound_page, count);
}

static void fault_other(int count)
{
	fault(other_page, count);
}

static void other_ways(void)
{
	struct contender all[] = {
		{ "raise and Continue", raise_and_continue, 20 },
		{ "raise and Terminate", raise_and_terminate, 20 },
		{ "fault, mprotect on the pool, Continue", fault_bound, 10 },
		{ "fault, mprotect in a signal handler", fault_other, 10 },
		{ 0 },
	};

	pin();
	bound_page = mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	other_page = mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = open_other }, NULL);
	must(reprieve_bind_range(bound_page, 1, "closed", open_bound, NULL), "reprieve_bind_range");
	race(all, MANY_ROUNDS);
}

static const struct reprieve_strategy *meet(const struct reprieve_error *error, void *barrier)
{
	pthread_barrier_wait(barrier);
	return &reprieve_continue;
}

static void *raise_meet(void *unused)
{
	reprieve_raise(NULL, "meet");
	return NULL;
}

static void crowd(void)
{
	static pthread_t threads[CROWD];
	static pthread_barrier_t together;
	double began = now_ns();

	pthread_barrier_init(&together, NULL, CROWD);
	must(reprieve_bind(NULL, "meet", meet, &together), "reprieve_bind");
	for (int i = 0; i < CROWD; i++)
		must(pthread_create(&threads[i], NULL, raise_meet, NULL), "pthread_create");
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	printf("  %-44s %10.1f ms\n", "no deadlock, from a cold pool", (now_ns() - began) / 1e6);
}

static const struct reprieve_strategy *descend(const struct reprieve_error *error, void *depth)
{
	if (++*(int *)depth < LEVELS)
		reprieve_raise(NULL, "deeper");
	return &reprieve_continue;
}

static void nesting(void)
{
	double began = now_ns();
	int depth = 0;

	must(reprieve_bind(NULL, "deeper", descend, &depth), "reprieve_bind");
	reprieve_raise(NULL, "deeper");
	must(depth != LEVELS, "nesting");
	printf("  %-44s %10.1f ms\n", "no deadlock, from a cold pool", (now_ns() - began) / 1e6);
}

/* In a process of its own, with its own pool and affinity, and an end to any deadlock. */
static bool section(const char *title, void (*run)(void))
{
	int status;

	printf("libreprieve: %s\n", title);
	if (!fork()) {
		alarm(120);
		run();
		exit(0);
	}
	must(wait(&status) < 0, "fork");
	if (WIFSIGNALED(status))
		printf("  MISSED: ended by signal %d\n", WTERMSIG(status));
	return !status;
}

int main(void)
{
	bool met = true;

	setlinebuf(stdout);
	must(reprieve_bind(NULL, "continue", answer, (void *)&reprieve_continue) ||
		     reprieve_bind(NULL, "terminate", answer, (void *)&reprieve_terminate),
	     "reprieve_bind");
	met &= section("pinned to one CPU", pinned);
	met &= section("pinned, among 1,000,000 bindings", among_many);
	met &= section("not pinned", unpinned);
	met &= section("not pinned, one raise after 5 ms of rest", rare);
	met &= section("not pinned, 16 threads raising (wall time for each raise)", rivals);
	met &= section("with no error", without_error);
	met &= section("Terminate and faults, pinned", other_ways);
	met &= section("1,000 handlers running at once", crowd);
	met &= section("100 levels of nesting", nesting);
	return !met;
}
