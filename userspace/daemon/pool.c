// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/daemon.h"
#include "daemon/protocol.h"
#include "daemon/worker.h"
#include "policy/command.h"

enum {
	MAX_WORKERS = 16,
	IDLE_MS = 10 * 60 * 1000,
	START_MS = 60000
};

static const struct share limit = { .total = MAX_WORKERS, .user = 8, .cgroup = 2 };

/* Beyond the limit there is room for the spare, and for those that are on their way out. */
static struct worker workers[2 * MAX_WORKERS];
/* A spare that dies unused is not replaced before the next incident, so a fault cannot spin. */
static bool wants_spare;

#define for_each_worker(worker)                                                            \
	for (struct worker * (worker) = workers; (worker) < workers + ARRAY_SIZE(workers); \
	     (worker)++)

/*
 * A worker that is stopped, or spins, would not notice that we have died. So we hold both ends of a
 * pipe, and whichever closes first has the kernel kill it. PR_SET_PDEATHSIG is tied to a thread.
 */
static void leash(struct worker *worker)
{
	for (int end = 0; end < 2; end++) {
		fcntl(worker->leash[end], F_SETOWN, -worker->pid);
		fcntl(worker->leash[end], F_SETSIG, SIGKILL);
		fcntl(worker->leash[end], F_SETFL, O_ASYNC);
	}
}

static void hang_up(struct worker *worker)
{
	close(worker->socket);
	close(worker->leash[0]);
	close(worker->leash[1]);
}

/* By exec, since a fork would hand it what the daemon knows of other users. */
static int spawn(struct worker *worker)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	setsockopt(pair[1], SOL_SOCKET, SO_SNDBUFFORCE, &(int){ 2 * sizeof(struct note) },
		   sizeof(int));
	worker->socket = pair[0];
	worker->leash[0] = worker->leash[1] = -1;
	worker->pid = pipe2(worker->leash, O_CLOEXEC) ?
			      -errno :
			      command_spawn("/proc/self/exe", (char *[]){ WORKER_NAME, NULL }, "",
					    pair[1]);
	close(pair[1]);
	if (worker->pid > 0) {
		leash(worker);
		return 0;
	}
	hang_up(worker);
	log_line(LOG_ERR, "cannot start a worker: %s", strerror(-worker->pid));
	return worker->pid;
}

static void clear(struct worker *worker)
{
	free(worker->cgroup);
	*worker = (struct worker){ 0 };
}

static void dismiss(struct worker *worker)
{
	kill(-worker->pid, SIGKILL);
	hang_up(worker);
	worker->state = WORKER_DYING;
}

static struct worker *find(enum worker_state state)
{
	for_each_worker(worker)
		if (worker->state == state)
			return worker;
	return NULL;
}

static bool serves(const struct worker *worker, const struct subject *subject)
{
	return worker->cgroup && worker->party.uid == subject->uid &&
	       !strcmp(worker->cgroup, subject->cgroup);
}

/* A worker that is stuck on its way out counts against whoever got it stuck. */
static struct share usage(const struct subject *subject)
{
	struct party party = party_of(subject);
	struct share used = { 0 };

	for_each_worker(worker)
		if (worker->state == WORKER_BUSY || worker->state == WORKER_DYING)
			share_count(&used, worker->party, party);
	return used;
}

static struct worker *choose(const struct subject *subject)
{
	struct worker *oldest = NULL;
	unsigned int serving = 0;

	if (!share_allows(usage(subject), limit))
		return NULL;
	for_each_worker(worker) {
		serving += worker->state == WORKER_BUSY || worker->state == WORKER_IDLE;
		if (worker->state != WORKER_IDLE)
			continue;
		if (serves(worker, subject))
			return worker;
		if (!oldest || worker->retire_ms < oldest->retire_ms)
			oldest = worker;
	}
	if (oldest && serving >= MAX_WORKERS)
		dismiss(oldest);
	return find(WORKER_SPARE) ?: find(WORKER_NONE);
}

static bool is_pending(int incident)
{
	struct reprieve_status status;

	return !module_status(incident, &status) && status.outcome == REPRIEVE_PENDING;
}

struct worker *pool_take(const struct subject *subject, int incident, uint64_t deadline_ms,
			 const char **why)
{
	struct worker *worker = NULL;

	pthread_mutex_lock(&reprieved.lock);
	while (is_pending(incident) && !(worker = choose(subject)) && daemon_wait(deadline_ms))
		;
	if (worker) {
		worker->state = WORKER_BUSY;
		worker->party = party_of(subject);
		worker->cgroup = worker->cgroup ?: strdup(subject->cgroup);
	}
	pthread_mutex_unlock(&reprieved.lock);

	*why = worker ? "no worker could be started" :
			"too many crashes at once: no worker was free";
	if (worker && !worker->pid && spawn(worker)) {
		pthread_mutex_lock(&reprieved.lock);
		clear(worker);
		pthread_mutex_unlock(&reprieved.lock);
		return NULL;
	}
	return worker;
}

void pool_return(struct worker *worker, bool sound)
{
	pthread_mutex_lock(&reprieved.lock);
	worker->state = WORKER_IDLE;
	worker->retire_ms = clock_ms() + IDLE_MS;
	if (!sound)
		dismiss(worker);
	wants_spare = true;
	pthread_cond_broadcast(&reprieved.changed);
	pthread_mutex_unlock(&reprieved.lock);
	eventfd_write(reprieved.wake, 1);
}

static void reap(struct worker *worker)
{
	siginfo_t ended = { 0 };

	/* Until it is reaped, its pid still names the group of whatever it left behind. */
	if (waitid(P_PID, worker->pid, &ended, WEXITED | WNOHANG | WNOWAIT) || !ended.si_pid)
		return;
	if (worker->state != WORKER_DYING)
		dismiss(worker);
	waitpid(worker->pid, NULL, 0);
	clear(worker);
	pthread_cond_broadcast(&reprieved.changed);
}

/* The slot is busy meanwhile, which keeps others off it. */
static struct worker *make_spare(void)
{
	struct worker *worker = find(WORKER_NONE);
	int err;

	if (!worker)
		return NULL;
	*worker = (struct worker){ .state = WORKER_BUSY, .party.uid = -1 };
	pthread_mutex_unlock(&reprieved.lock);
	err = spawn(worker);
	pthread_mutex_lock(&reprieved.lock);
	worker->state = WORKER_SPARE;
	if (err)
		clear(worker);
	pthread_cond_broadcast(&reprieved.changed);
	return err ? NULL : worker;
}

int pool_tend(void)
{
	uint64_t next_ms = UINT64_MAX;

	pthread_mutex_lock(&reprieved.lock);
	for_each_worker(worker) {
		if (worker->state == WORKER_IDLE && !clock_left(worker->retire_ms))
			dismiss(worker);
		if (worker->state != WORKER_NONE && worker->state != WORKER_BUSY)
			reap(worker);
		if (worker->state == WORKER_IDLE && worker->retire_ms < next_ms)
			next_ms = worker->retire_ms;
	}
	if (wants_spare) {
		wants_spare = false;
		if (!find(WORKER_SPARE))
			make_spare();
	}
	pthread_mutex_unlock(&reprieved.lock);
	return next_ms == UINT64_MAX ? -1 : clock_left(next_ms);
}

int pool_start(void)
{
	struct pollfd ready = { .events = POLLIN };
	struct worker *worker;
	enum note_kind kind;

	pthread_mutex_lock(&reprieved.lock);
	worker = make_spare();
	pthread_mutex_unlock(&reprieved.lock);
	if (!worker)
		return -ECHILD;
	ready.fd = worker->socket;
	if (poll(&ready, 1, START_MS) <= 0)
		return -ETIMEDOUT;
	return recv(worker->socket, &kind, sizeof(kind), 0) > 0 ? 0 : -ECHILD;
}

unsigned int pool_size(void)
{
	unsigned int count = 0;

	pthread_mutex_lock(&reprieved.lock);
	for_each_worker(worker)
		count += worker->state != WORKER_NONE;
	pthread_mutex_unlock(&reprieved.lock);
	return count;
}
