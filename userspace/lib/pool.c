// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A raiser hands its job straight to an idle worker. When there is none it leaves the job to the
 * keeper, a thread that makes workers and retires them. So a raiser, which may be in a signal
 * handler, makes no worker itself, and a worker sleeps without the cost of a timer.
 */
#include "lib/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "lib/error.h"
#include "lib/wait.h"

enum {
	SWEEP_SECONDS = 1, /* a worker that is idle from one sweep to the next retires */
	RETRY_MICROSECONDS = 10000, /* between attempts to make a thread */
	RETRIES = 100,
};

struct worker {
	struct worker *next;
	struct job *job; /* NULL tells it to retire */
	int cpu; /* on which it finished its last job */
	bool swept;
	sem_t wake;
};

static struct {
	/*
	 * A stack, so that a light load keeps to one warm thread and the rest grow old. Anyone may
	 * push. Only the holder of @taking may take, which rules out ABA, and nobody waits for it.
	 */
	struct worker *_Atomic idle;
	atomic_bool taking;

	struct job *_Atomic backlog;
	sem_t attention; /* the keeper's */
	unsigned int workers; /* the keeper's */
	atomic_uint raising; /* workers that are suspended in a raise of their own */

	pthread_mutex_t lock; /* orders the keeper's start and end */
	atomic_bool has_keeper;
	bool retained;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static __thread bool is_worker;

bool pool_owns_this_thread(void)
{
	return is_worker;
}

static int thread_start(void *(*run)(void *), void *arg)
{
	pthread_t thread;
	int err = pthread_create(&thread, NULL, run, arg);

	if (!err)
		pthread_detach(thread);
	return -err;
}

static void idle_push(struct worker *worker)
{
	struct worker *top = pool.idle;

	do
		worker->next = top;
	while (!atomic_compare_exchange_weak(&pool.idle, &top, worker));
}

/* May miss an idle worker, while another thread is taking one. */
static struct worker *idle_take(void)
{
	struct worker *worker;

	if (atomic_exchange(&pool.taking, true))
		return NULL;
	worker = pool.idle;
	while (worker && !atomic_compare_exchange_weak(&pool.idle, &worker, worker->next))
		;
	atomic_store_explicit(&pool.taking, false, memory_order_release);
	return worker;
}

static void worker_wake(struct worker *worker, struct job *job)
{
	worker->job = job;
	sem_post(&worker->wake);
}

static void worker_check_exit(struct job **unfinished)
{
	if (*unfinished)
		error_abort((*unfinished)->error, "its handler ended the thread without an answer");
}

static void *worker_main(void *first_job)
{
	struct job *job __attribute__((cleanup(worker_check_exit))) = first_job;
	struct worker self;

	is_worker = true;
	pthread_setname_np(pthread_self(), "reprieve-worker");
	sem_init(&self.wake, 0, 0);
	while (job) {
		int raiser_cpu = job->cpu;

		job->run(job);
		self.cpu = sched_getcpu();
		/* Idle first, or a raiser that is quick to raise again would grow the pool. */
		self.swept = false;
		idle_push(&self);
		sem_post(&job->done);
		wait_for_peer(&self.wake, raiser_cpu);
		job = self.job;
	}
	sem_destroy(&self.wake);
	return NULL;
}

static void wait_for_threads(const struct job *job, unsigned int failures)
{
	if (failures > RETRIES)
		error_abort(
			job->error,
			"no thread can be made for its handler; check the limits on tasks and memory");
	usleep(RETRY_MICROSECONDS);
}

/* Short of threads, a job waits for as long as some handler may yet finish and free one. */
static void keeper_place(struct job *job)
{
	unsigned int failures = 0;
	struct worker *worker;

	while (!(worker = idle_take())) {
		if (!thread_start(worker_main, job)) {
			pool.workers++;
			return;
		}
		failures = pool.workers > pool.raising ? 0 : failures + 1;
		wait_for_threads(job, failures);
	}
	worker_wake(worker, job);
}

static void keeper_place_backlog(void)
{
	struct job *job, *next;

	for (job = atomic_exchange(&pool.backlog, NULL); job; job = next) {
		next = job->next;
		keeper_place(job);
	}
}

static void keeper_sweep(void)
{
	struct worker *worker, *next;

	if (atomic_exchange(&pool.taking, true))
		return;
	worker = atomic_exchange(&pool.idle, NULL);
	pool.taking = false;

	for (; worker; worker = next) {
		next = worker->next;
		if (worker->swept) {
			worker_wake(worker, NULL);
			pool.workers--;
		} else {
			worker->swept = true;
			idle_push(worker);
		}
	}
}

/* Pairs with give_to_keeper(): either this sees the job, or that sees no keeper and starts one. */
static bool keeper_resign(void)
{
	bool resigned = false;

	pthread_mutex_lock(&pool.lock);
	if (!pool.retained) {
		pool.has_keeper = false;
		resigned = !pool.backlog;
		pool.has_keeper = !resigned;
	}
	pthread_mutex_unlock(&pool.lock);
	return resigned;
}

static void keeper_serve_until_sweep(void)
{
	struct timespec sweep;

	clock_gettime(CLOCK_MONOTONIC, &sweep);
	sweep.tv_sec += SWEEP_SECONDS;
	do
		keeper_place_backlog();
	while (!sem_clockwait(&pool.attention, CLOCK_MONOTONIC, &sweep) || errno == EINTR);
}

/* The process's signals are for the program's own threads, but a blocked fault would be fatal. */
static void unblock_faults(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigaddset(&set, faults[i]);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void *keeper_main(void *unused)
{
	unblock_faults(); /* for the workers to inherit */
	pthread_setname_np(pthread_self(), "reprieve-keeper");
	for (;;) {
		keeper_serve_until_sweep();
		keeper_sweep();
		if (pool.workers)
			continue;
		if (keeper_resign())
			return NULL;
		wait_for_post(&pool.attention);
	}
}

/* The mask keeps a signal handler from raising under the lock, and the keeper inherits it. */
static int keeper_start(bool retain)
{
	sigset_t all, before;
	int err = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&pool.lock);
	if (!pool.has_keeper)
		err = thread_start(keeper_main, NULL);
	if (!err) {
		pool.has_keeper = true;
		pool.retained |= retain;
	}
	pthread_mutex_unlock(&pool.lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

static void give_to_keeper(struct job *job)
{
	struct job *top = pool.backlog;
	unsigned int failures = 0;
	int state;

	do
		job->next = top;
	while (!atomic_compare_exchange_weak(&pool.backlog, &top, job));
	sem_post(&pool.attention);

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (!pool.has_keeper && keeper_start(false))
		wait_for_threads(job, ++failures);
	pthread_setcancelstate(state, NULL);
}

void pool_run(struct job *job)
{
	struct worker *worker = idle_take();
	int worker_cpu = worker ? worker->cpu : -1;

	sem_init(&job->done, 0, 0);
	job->cpu = sched_getcpu();
	if (is_worker)
		pool.raising++;
	if (worker)
		worker_wake(worker, job);
	else
		give_to_keeper(job);
	wait_for_peer(&job->done, worker_cpu);
	if (is_worker)
		pool.raising--;
	sem_destroy(&job->done);
}

int pool_retain(void)
{
	return keeper_start(true);
}

void pool_release(void)
{
	pthread_mutex_lock(&pool.lock);
	pool.retained = false;
	pthread_mutex_unlock(&pool.lock);
	sem_post(&pool.attention);
}

/* A child has none of the pool's threads, and none of the raisers. */
static void pool_reset(void)
{
	pool = (typeof(pool)){ .lock = PTHREAD_MUTEX_INITIALIZER, .retained = pool.retained };
	sem_init(&pool.attention, 0, 0);
	is_worker = false;
}

/* Early, since a statically linked program may raise in a constructor of its own. */
__attribute__((constructor(101))) static void pool_init(void)
{
	sem_init(&pool.attention, 0, 0);
	pthread_atfork(NULL, NULL, pool_reset);
}
