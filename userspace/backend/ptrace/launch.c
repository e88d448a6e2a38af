// SPDX-License-Identifier: GPL-2.0-only
/* Starting the tracer, in a way that leaves no mark on the process that becomes the command. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/ptrace/init.h"
#include "backend/ptrace/proc.h"
#include "backend/ptrace/stop.h"
#include "backend/ptrace/tracer.h"

enum {
	SHORTEST_SLICE_NS = 100000
};

static void tell(int channel, int value)
{
	send(channel, &value, sizeof(value), MSG_NOSIGNAL);
}

/* The other side is gone only if it could not be forked. */
static int hear(int channel)
{
	int value;

	return recv(channel, &value, sizeof(value), 0) == sizeof(value) ? value : -EAGAIN;
}

/* A unit's whole group gets signals that are meant for the command. We end when it does. */
static void withdraw_from_signals(void)
{
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	sigdelset(&blocked, SIGBUS);
	signal(SIGALRM, SIG_IGN);
	/* If it were ignored, stops would not raise it. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	setsid();
}

static void withdraw_from_files(void)
{
	struct rlimit files;
	int null;

	/* A server raises its own limit, and the engine borrows its descriptors. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	close_range(STDERR_FILENO + 1, ~0U, 0);
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	do
		null = open("/dev/null", O_RDWR);
	while (null >= 0 && null <= STDERR_FILENO);
	close(null);
}

/*
 * Every fork and signal waits for a few microseconds of our time. Since Linux 6.12 a task that asks
 * for short slices may run as soon as it wakes, with no greater share; earlier kernels ignore it.
 */
static void ask_for_short_slices(void)
{
	/* The kernel's struct sched_attr, whose header clashes with glibc's. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes;

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0))
		return;
	attributes.runtime_ns = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static _Noreturn void become_tracer(const struct tracer_client *client, pid_t command, int channel)
{
	int error;

	withdraw_from_signals();
	prctl(PR_SET_NAME, TRACER_NAME);
	tell(channel, getpid());
	error = hear(channel);
	if (!error && ptrace(PTRACE_SEIZE, command, 0, TRACE_OPTIONS))
		error = -errno;
	tell(channel, error);
	if (error)
		_exit(EXIT_FAILURE);
	close(channel);
	withdraw_from_files();
	ask_for_short_slices();
	client->prepare(client->data);
	tracer_follow(client, command);
	_exit(EXIT_SUCCESS);
}

/* Forks twice, so that the command's wait() never finds the tracer. */
static void fork_tracer(const struct tracer_client *client, const int channel[2])
{
	pid_t command = getpid(), middle;
	int adopts = 0;

	prctl(PR_GET_CHILD_SUBREAPER, &adopts);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	/* With no exit signal, as a blocked SIGCHLD would still be pending after execve(). */
	middle = syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!middle) {
		close(channel[0]);
		if (!fork())
			become_tracer(client, command, channel[1]);
		_exit(EXIT_SUCCESS);
	}
	if (middle > 0)
		waitpid(middle, NULL, __WCLONE);
	prctl(PR_SET_CHILD_SUBREAPER, adopts);
}

static int get_traced(const struct tracer_client *client)
{
	int channel[2], result;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, channel))
		return -errno;
	fork_tracer(client, channel);
	close(channel[1]);
	result = hear(channel[0]);
	if (result > 0) {
		/* Yama's scope 1 admits only ancestors, and the one process that is named here. */
		prctl(PR_SET_PTRACER, result);
		tell(channel[0], 0);
		result = hear(channel[0]);
		prctl(PR_SET_PTRACER, 0);
	}
	close(channel[0]);
	return result;
}

static const char *explain(int error, const struct proc_status *self)
{
	char *scope = proc_text("/proc/sys/kernel/yama/ptrace_scope");
	bool yama = scope && *scope >= '2';

	free(scope);
	if (error == -EAGAIN || error == -ENOMEM)
		return "the tracer could not be started; raise the limit on processes or memory";
	if (error != -EPERM && error != -ENOSYS && error != -EACCES)
		return strerror(-error);
	if (self->tracer)
		return "a debugger or another `reprieve run` traces it already; start it outside that";
	if (yama)
		return "kernel.yama.ptrace_scope is above 1; set it to 1, or use the kernel module";
	if (self->seccomp_filters)
		return "a seccomp filter forbids ptrace; allow it in the container's profile, "
		       "or add @debug to the unit's SystemCallFilter=";
	return "ptrace is not permitted; allow it in the AppArmor or SELinux policy, "
	       "or use the kernel module";
}

/* A /proc that was mounted for another pid namespace would describe other processes. */
static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

const char *tracer_launch(const struct tracer_client *client)
{
	struct proc_status self = { 0 };
	int error;

	if (!proc_is_ours())
		return "/proc is not mounted for this pid namespace; mount it";
	error = getpid() == 1 ? init_stay_behind() : 0;
	error = error ?: get_traced(client);
	if (!error)
		return NULL;
	proc_status(getpid(), &self);
	return explain(error, &self);
}
