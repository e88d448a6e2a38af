// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/stop.h"
#include "backend/ptrace/tracer.h"
#include "base/text.h"
#include "base/value.h"
#include "cli/verbs.h"

enum {
	PATIENCE_S = 10,
	FIRST_PAUSE_US = 100,
	LONGEST_PAUSE_US = 50000,
};

static int help(void)
{
	puts("Usage: reprieve detach PID...\n\n"
	     "Have `reprieve run` let go of a process, so that a debugger can attach to it.\n"
	     "The process and the children that it starts from then on run unprotected.");
	return EXIT_SUCCESS;
}

/* A thread that has exited stays traced, and is in no debugger's way. */
static pid_t tracer_of(pid_t tid)
{
	struct proc_status status;

	return proc_status(tid, &status) || status.state == 'Z' ? 0 : status.tracer;
}

static bool is_ours(pid_t tracer)
{
	struct proc_status status;

	return !proc_status(tracer, &status) && !strcmp(status.name, TRACER_NAME);
}

static int detach_thread(pid_t tid, pid_t tracer, uint64_t deadline_ns)
{
	for (useconds_t pause = FIRST_PAUSE_US; tracer_of(tid) == tracer;
	     pause = pause < LONGEST_PAUSE_US ? 2 * pause : pause) {
		if (monotonic_ns() > deadline_ns)
			return -ETIMEDOUT;
		/* The tracer ends with its last tracee. */
		if (sigqueue(tracer, TRACER_DETACH_SIGNAL, (union sigval){ tid }) && errno != ESRCH)
			return -errno;
		usleep(pause);
	}
	return 0;
}

/* Returns how many threads were let go, or a negative errno. */
static int detach_threads(pid_t pid, uint64_t deadline_ns)
{
	int *tids = NULL, count = proc_numbers(pid, "task", &tids), done = 0, error = 0;

	for (int i = 0; i < count && !error; i++) {
		pid_t tracer = tracer_of(tids[i]);

		if (tracer && is_ours(tracer)) {
			error = detach_thread(tids[i], tracer, deadline_ns);
			done++;
		}
	}
	free(tids);
	return error ?: done;
}

static bool detach(pid_t pid)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_S * 1000000000ULL;
	struct proc_status status;
	int done;

	if (proc_status(pid, &status)) {
		warnx("there is no process %d", pid);
		return false;
	}
	done = detach_threads(pid, deadline_ns);
	if (!done) {
		warnx("%s[%d] is not under `reprieve run`", TEXT(status.name), pid);
		return false;
	}
	/* A thread that was still traced may have started another. */
	while (done > 0)
		done = detach_threads(pid, deadline_ns);
	if (done)
		warnx("cannot detach %s[%d]: %s", TEXT(status.name), pid,
		      done == -EPERM ? "another user runs it; try again as that user" :
		      done == -ETIMEDOUT ?
				       "its tracer is busy, or a thread does not stop; try again" :
				       strerror(-done));
	return !done;
}

int verb_detach(int argc, char **argv)
{
	char error[VALUE_MAX_ERROR];
	int status = EXIT_SUCCESS;
	unsigned int pids[argc];

	if (argc < 2)
		errx(EXIT_USAGE, "detach needs the pid of a process under `reprieve run`");
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
			return help();
		if (value_number(argv[i], 1, &pids[i], error) || pids[i] > INT_MAX)
			errx(EXIT_USAGE, "\"%s\" is not a pid", TEXT(argv[i]));
	}
	for (int i = 1; i < argc; i++)
		if (!detach(pids[i]))
			status = EXIT_FAILURE;
	return status;
}
