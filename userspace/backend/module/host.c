// SPDX-License-Identifier: GPL-2.0-only
#include "backend/module/host.h"

#include <errno.h>
#include <linux/reprieve.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/terms.h"
#include "process/tracee.h"

enum {
	MAX_STRAY_STOPS = 64, /* one for each signal that may be pending */
};

static pid_t host;

/* A second wall: the engine lets no other call run. Killing would dump core, so they fail. */
static int confine(void)
{
	static const int allowed[] = {
		SCMP_SYS(brk),	       SCMP_SYS(munmap),       SCMP_SYS(mprotect),
		SCMP_SYS(mremap),      SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigreturn),
		SCMP_SYS(sigaltstack),
	};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int err;

	if (!filter)
		return -ENOMEM;
	err = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS));
	for (size_t i = 0; i < ARRAY_SIZE(allowed) && !err; i++)
		err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	if (!err)
		err = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
				       SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS));
	return err ?: seccomp_load(filter);
}

/* The kernel writes to this area whenever the task has been preempted. */
static int forget_rseq(void)
{
	if (!__rseq_size)
		return 0;
	return syscall(SYS_rseq, (char *)__builtin_thread_pointer() + __rseq_offset,
		       sizeof(struct rseq), RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
}

/*
 * It sheds the worker's memory now, so that this is no part of a pause, and so that the worker's
 * pages are its own again. With its code gone, it stops for its tracer with SIGSEGV.
 */
static _Noreturn void host_main(pid_t worker)
{
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == worker && !close_range(0, ~0U, 0) &&
	    !prctl(PR_SET_DUMPABLE, 1) && !ptrace(PTRACE_TRACEME, 0, 0, 0) && !forget_rseq() &&
	    !confine())
		syscall(SYS_munmap, 0, mapped_page_of((uintptr_t)&worker));
	_exit(errno ?: EPERM);
}

/* Returns the signal that stopped the child, or a negative errno if it has ended. */
static int await_stop(void)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(host, &status, 0)) < 0)
		status = 0;
	if (WIFSTOPPED(status))
		return WSTOPSIG(status);
	host = 0;
	return WIFEXITED(status) && WEXITSTATUS(status) ? -WEXITSTATUS(status) : -ESRCH;
}

void host_end(void)
{
	siginfo_t info;

	/* If the engine has waited for it, the pid may be another process's by now. */
	if (host && !waitid(P_PID, host, &info, WEXITED | WNOHANG | WNOWAIT)) {
		kill(host, SIGKILL);
		while (await_stop() >= 0)
			;
	}
	host = 0;
}

/* It may have been left at the entry of a system call, which must not run. */
void host_park(void)
{
	struct regs regs;

	if (host && !tracee_get_regs(host, &regs)) {
		arch.syscall_forget(&regs);
		if (!tracee_set_regs(host, &regs))
			return;
	}
	host_end();
}

int host_prepare(void)
{
	pid_t worker = getpid(), child;
	int stop;

	host_park();
	if (host)
		return 0;
	child = fork();
	if (child < 0)
		return -errno;
	if (!child)
		host_main(worker);
	host = child;
	while ((stop = await_stop()) >= 0 && stop != SIGSEGV)
		ptrace(PTRACE_CONT, host, 0, 0);
	if (stop < 0)
		return stop;
	if (!ptrace(PTRACE_SETOPTIONS, host, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD))
		return 0;
	host_end();
	return -ESRCH;
}

/* Signals that the last trial left pending are reported ahead of the module's own stop. */
static int transform(int incident)
{
	siginfo_t info;

	if (ioctl(incident, REPRIEVE_INSTANCE, (unsigned long)host))
		return -errno;
	for (int stops = 0; stops < MAX_STRAY_STOPS; stops++) {
		int stop = ptrace(PTRACE_CONT, host, 0, 0) ? -errno : await_stop();

		if (stop < 0)
			return stop;
		if (stop == SIGSTOP && !ptrace(PTRACE_GETSIGINFO, host, 0, &info) &&
		    info.si_code == SI_KERNEL)
			return -info.si_errno;
	}
	return -EPROTO;
}

static int try_become(int incident)
{
	int err = host ? 0 : host_prepare();

	if (!err)
		err = transform(incident);
	if (err)
		host_end();
	return err;
}

pid_t host_become(int incident)
{
	/* A kept child may have been killed since, or been left in a state that cannot be undone. */
	bool kept = host;
	int err = try_become(incident);

	if (err && kept)
		err = try_become(incident);
	return err ?: host;
}
