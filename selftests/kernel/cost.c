// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the mechanism alone costs, by the victim's own clock, with this program as the daemon and
 * the worker. `selftests/kernel/bench` runs it in a guest whose clock counts instructions.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/terms.h"
#include "rig.h"

enum {
	RUNS = 3,
	TRIAL_PAGES = 32, /* that a trial reads; it writes a quarter of them */
	REPEATS = 500,
};

struct shape {
	const char *name;
	size_t heap;
	int mappings, threads, trials;
};

static struct shape shape;
static char *heap;

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static long median_ns(int (*action)(void), int repeats, int rest_us)
{
	long times[RUNS];

	for (int run = 0; run < RUNS; run++) {
		long began;

		usleep(rest_us);
		began = now_ns();
		for (int i = 0; i < repeats; i++)
			MUST(!action());
		times[run] = (now_ns() - began) / repeats;
	}
	qsort(times, RUNS, sizeof(*times), compare);
	return times[RUNS / 2];
}

static int fork_once(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	return victim_status(pid);
}

static void *rest(void *unused)
{
	return (void *)(long)pause();
}

static int time_own_faults(void)
{
	char *pages = map_anonymous((shape.mappings + 1) * PAGE, PROT_READ, MAP_PRIVATE);

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	heap = memset(map_anonymous(shape.heap, PROT_READ | PROT_WRITE, MAP_PRIVATE), 1,
		      shape.heap);
	for (int i = 0; i < shape.mappings; i += 2)
		mprotect(pages + i * PAGE, PAGE, PROT_NONE);
	for (int i = 0; i < shape.threads; i++)
		thread_start(rest, NULL);
	/* The rest lets the worker get ready again. */
	board->values[0] = median_ns(fault_once, 1, 200000);
	board->values[1] = median_ns(fork_once, 1, 0);
	return 0;
}

static long trial(void)
{
	long sum = 0;

	for (int i = 0; i < TRIAL_PAGES; i++)
		sum += i % 4 ? heap[i * PAGE] : heap[i * PAGE]++;
	return sum;
}

static void serve(void)
{
	struct frozen frozen;
	struct mapping *mappings;
	struct thread *threads;
	long result;

	MUST(!module_worker_prepare());
	rig_await(&frozen);
	MUST(frozen.in->ops->mappings(frozen.in, &mappings) > 0);
	MUST(frozen.in->ops->siblings(frozen.in, &threads) >= 0);
	for (int i = 0; i < shape.trials; i++) {
		pid_t instance = frozen.in->ops->spawn(frozen.in);

		MUST(!instance_call(frozen.in, instance, trial, &result));
		frozen.in->ops->discard(frozen.in, instance);
	}
	MUST(!rig_resume(&frozen));
	free(mappings);
	free(threads);
}

static void time_pauses(void)
{
	static const struct shape shapes[] = {
		{ "no trial", MIB },
		{ "1 trial", MIB, .trials = 1 },
		{ "50 trials", MIB, .trials = 50 },
		{ "1 trial, 1 GiB of heap", 1024 * MIB, .trials = 1 },
		{ "1 trial, 200 more mappings", MIB, .mappings = 200, .trials = 1 },
		{ "1 trial, 2000 more mappings", MIB, .mappings = 2000, .trials = 1 },
		{ "50 trials, 2000 more mappings", MIB, .mappings = 2000, .trials = 50 },
		{ "1 trial, 50 threads", MIB, .threads = 50, .trials = 1 },
		{ "1 trial, 500 threads", MIB, .threads = 500, .trials = 1 },
	};

	printf("%-32s %12s %12s %7s\n", "pause", "instructions", "one fork", "forks");
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		pid_t pid;

		shape = shapes[i];
		pid = victim_start(time_own_faults);
		for (int run = 0; run < RUNS; run++)
			serve();
		MUST(!victim_status(pid));
		printf("%-32s %12ld %12ld %7.2f\n", shape.name, board->values[0], board->values[1],
		       (double)board->values[0] / board->values[1]);
	}
}

static char *barrier;

static void open_barrier(int signo)
{
	mprotect(barrier, PAGE, PROT_READ);
}

/* As a garbage collector does. */
static int cross_barrier(void)
{
	return mprotect(barrier, PAGE, PROT_NONE) || fault_load(barrier);
}

static void do_nothing(int signo)
{
}

static int signal_self(void)
{
	return raise(SIGUSR1);
}

static int (*const habits[])(void) = { fork_once, signal_self, cross_barrier };

/* The same process times itself twice: with the module, and once that is gone. */
static int time_habits(void)
{
	barrier = map_anonymous(PAGE, PROT_READ, MAP_PRIVATE);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = open_barrier }, NULL);
	signal(SIGUSR1, do_nothing);
	module_close(rig);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(habits); i++)
			board->values[i] = median_ns(habits[i], i ? REPEATS : REPEATS / 10, 0);
		raise(SIGSTOP);
	}
	return 0;
}

static void time_health(void)
{
	static const char *const names[] = { "fork, exit and wait", "a handled signal",
					     "a fault taken on purpose" };
	struct frozen frozen;
	pid_t pid = rig_freeze(time_habits, &frozen);
	struct board watched;

	MUST(!module_trust(rig, &frozen.task.info));
	module_incident_close(frozen.in);
	MUST(waitpid(pid, NULL, WUNTRACED) == pid);
	watched = *board;

	module_close(rig);
	UNTIL(!syscall(SYS_delete_module, "reprieve", O_NONBLOCK));
	sleep(1); /* for the BPF programs to be detached */
	MUST(!kill(pid, SIGCONT) && waitpid(pid, NULL, WUNTRACED) == pid);
	printf("\n%-32s %12s %12s %7s\n", "healthy program", "instructions", "no module", "ratio");
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++)
		printf("%-32s %12ld %12ld %7.3f\n", names[i], watched.values[i], board->values[i],
		       (double)watched.values[i] / board->values[i]);
}

int main(void)
{
	setlinebuf(stdout);
	rig_init();
	rig_arm();
	time_pauses();
	time_health();
	return 0;
}
