// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call that is restarted waits for its whole timeout again, and a steady stream of signals would
 * keep it from ever timing out. So it is followed to its end, and gets the timeout's result when it
 * is interrupted a whole timeout after the first time. It is never ended early, as nothing tells
 * how long it had waited before.
 */
#include "backend/ptrace/restart.h"

#include <errno.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/recall.h"
#include "backend/ptrace/remainder.h"
#include "backend/ptrace/stop.h"
#include "backend/ptrace/task.h"
#include "base/terms.h"
#include "process/tracee.h"

#define NO_TIMEOUT UINT64_MAX
/* For how long a call is restarted if its timeout cannot be learned. Then it sees the EINTR. */
#define UNKNOWN_TIMEOUT_NS 10000000000ULL

enum timeout_form {
	TIMEOUT_NONE,
	TIMEOUT_MILLISECONDS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_SOCKET,
};

/* From signal(7), "Interruption of system calls and library functions by stop signals". */
static const struct timed_call {
	long number;
	enum timeout_form form;
	int where; /* an argument's index, or a socket option */
	int result; /* once the time is up */
} timed_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, TIMEOUT_MILLISECONDS, 3, 0 },
#endif
	{ SYS_epoll_pwait, TIMEOUT_MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait2, TIMEOUT_TIMESPEC, 3, 0 },
	{ SYS_io_getevents, TIMEOUT_TIMESPEC, 4, 0 },
	{ SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2, -EAGAIN },
	{ SYS_semtimedop, TIMEOUT_TIMESPEC, 3, -EAGAIN },
	{ SYS_semop, TIMEOUT_NONE },
	{ SYS_accept, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_accept4, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_read, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_readv, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvfrom, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvmsg, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvmmsg, TIMEOUT_SOCKET, SO_RCVTIMEO, -EAGAIN },
	{ SYS_write, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_writev, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendto, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendmsg, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendmmsg, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendfile, TIMEOUT_SOCKET, SO_SNDTIMEO, -EAGAIN },
	{ SYS_connect, TIMEOUT_SOCKET, SO_SNDTIMEO, -EINPROGRESS },
};

static bool socket_timeout(pid_t tid, int fd, int option, struct timespec *timeout)
{
	struct proc_status status;
	struct timeval value;
	int process, copy, failed;

	process = proc_status(tid, &status) ? -1 : pidfd_open(status.pid, 0);
	if (process < 0)
		return false;
	copy = pidfd_getfd(process, fd, 0);
	close(process);
	if (copy < 0)
		return false;
	failed = getsockopt(copy, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	close(copy);
	if (!failed)
		TIMEVAL_TO_TIMESPEC(&value, timeout);
	return !failed;
}

/* Returns the call's timeout, and sets *@result to what it returns when that is over. */
static uint64_t timeout_of(pid_t tid, const struct system_call *call, int *result)
{
	const struct timed_call *timed = timed_calls;
	struct timespec timeout;
	bool known;

	*result = -EINTR;
	while (timed->number != call->number)
		if (++timed == timed_calls + ARRAY_SIZE(timed_calls))
			return UNKNOWN_TIMEOUT_NS;

	if (timed->form == TIMEOUT_NONE)
		return NO_TIMEOUT;
	if (timed->form == TIMEOUT_MILLISECONDS) {
		int ms = call->args[timed->where];

		*result = timed->result;
		return ms < 0 ? NO_TIMEOUT : ms * 1000000ULL;
	}
	if (timed->form == TIMEOUT_SOCKET)
		known = socket_timeout(tid, call->args[0], timed->where, &timeout);
	else if (call->args[timed->where])
		known = tracee_read(tid, call->args[timed->where], &timeout, sizeof(timeout)) ==
			sizeof(timeout);
	else
		return NO_TIMEOUT;
	if (!known)
		return UNKNOWN_TIMEOUT_NS;
	*result = timed->result;
	if (timeout.tv_sec > INT32_MAX)
		return NO_TIMEOUT;
	return timeout.tv_sec * 1000000000ULL + timeout.tv_nsec ?: NO_TIMEOUT;
}

void restart_arrange(pid_t tid, struct regs *regs)
{
	struct system_call call;
	struct task *task;
	uint64_t timeout;
	int timed_out;

	recall_undo(tid, regs);
	if (regs_result(regs) != -EINTR)
		return;
	recall_call(tid, regs, &call);
	if (!recall_is_repeatable(&call))
		return;
	timeout = timeout_of(tid, &call, &timed_out);
	task = timeout == NO_TIMEOUT ? NULL : task_get(tid);
	if (task && !task->restarted_until_ns) {
		task->restarted_until_ns = monotonic_ns() + timeout;
		task->restarted_sp = regs_sp(regs);
	} else if (task && monotonic_ns() >= task->restarted_until_ns) {
		task->restarted_until_ns = 0;
		arch.set(regs, arch.result, timed_out);
		tracee_set_regs(tid, regs);
		return;
	}
	recall_repeat(tid, regs, &call);
}

void restart_go_on(pid_t tid, int signo)
{
	const struct task *task = task_find(tid);
	bool follow =
		task && (task->restarted_until_ns || task->in_remainder || recall_follows(task));

	ptrace(follow ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0, (long)signo);
}

void restart_continue(pid_t tid, int signo)
{
	struct regs regs;

	if (!tracee_get_regs(tid, &regs)) {
		remainder_undo(tid, &regs);
		restart_arrange(tid, &regs);
		remainder_arrange(tid, &regs, signo);
		recall_deliver(tid, &regs, signo);
	}
	restart_go_on(tid, signo);
}

void restart_follow(pid_t tid)
{
	struct task *task = task_find(tid);
	struct __ptrace_syscall_info info;
	bool goes_on = false;

	if (task && ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) > 0) {
		bool entering = info.op == PTRACE_SYSCALL_INFO_ENTRY;

		recall_follow(task, &info);
		if (task->in_remainder && !entering)
			remainder_finish(task, info.exit.rval);
		/* A call with another stack pointer is a signal handler's. */
		goes_on = task->restarted_until_ns && info.stack_pointer == task->restarted_sp &&
			  (entering || info.exit.rval == -EINTR);
		/*
		 * A call can only be restarted from a stop within signal delivery. This stop has
		 * used up any PTRACE_INTERRUPT, and another thread may take the signal.
		 */
		if (goes_on && !entering)
			ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	}
	if (task && !goes_on)
		task->restarted_until_ns = 0;
	restart_go_on(tid, 0);
}
