// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/stop.h"

#include <errno.h>
#include <sys/wait.h>

#include "backend/ptrace/proc.h"

enum {
	LIFE_CHECK_MS = 20
};

int stop_peek(pid_t tid)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL))
		return -ESRCH;
	return !info.si_pid ? 0 : info.si_code == CLD_TRAPPED ? info.si_status : -ESRCH;
}

int stop_await(pid_t tid, unsigned int limit_ms)
{
	uint64_t now = monotonic_ns(), end = now + limit_ms * 1000000ULL;
	sigset_t child;
	int stop;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (; !(stop = stop_peek(tid)) && now < end; now = monotonic_ns()) {
		struct timespec left = { (end - now) / 1000000000, (end - now) % 1000000000 };

		sigtimedwait(&child, NULL, &left);
	}
	return stop;
}

int stop_next(pid_t tid)
{
	struct proc_status status;
	int stop;

	/* A dead leader is not reported before its threads are reaped, which only we can do. */
	while (!(stop = stop_await(tid, LIFE_CHECK_MS)))
		if (proc_status(tid, &status) || status.state == 'Z')
			return -ESRCH;
	return stop;
}
