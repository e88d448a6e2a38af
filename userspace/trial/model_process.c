// SPDX-License-Identifier: GPL-2.0-only
/* The process's identity, its timers and its signals. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "process/tracee.h"
#include "trial/sandbox.h"

enum {
	DEFAULT_STACK = 8 << 20,
	DEFAULT_FILES = 1024,
	DEFAULT_UMASK = 022,
};

static const char zeroes[256];

static long model_identity(struct sandbox *sandbox, const struct system_call *call)
{
	const struct incident *in = sandbox->context->incident;

	switch (call->number) {
	case SYS_getppid:
		return in->parent;
	case SYS_getuid:
	case SYS_geteuid:
		return in->uid;
	case SYS_getgid:
	case SYS_getegid:
		return in->gid;
	case SYS_umask:
		return DEFAULT_UMASK;
	}
	return in->pid;
}

static long model_identities(struct sandbox *sandbox, const struct system_call *call)
{
	const struct incident *in = sandbox->context->incident;
	uint32_t id = call->number == SYS_getresuid ? in->uid : in->gid;
	long err = 0;

	for (int i = 0; i < 3 && !err; i++)
		err = sandbox_put(sandbox, call->args[i], &id, sizeof(id));
	return err;
}

/* The calls that fill in a structure, where zeroes are a truthful enough answer. */
static long model_zeroes(struct sandbox *sandbox, const struct system_call *call)
{
	static const struct {
		long number;
		int argument;
		size_t size;
	} outputs[] = {
		{ SYS_getrusage, 1, sizeof(struct rusage) },
		{ SYS_times, 0, sizeof(struct tms) },
		{ SYS_rt_sigpending, 0, sizeof(uint64_t) },
		{ SYS_getitimer, 1, sizeof(struct itimerval) },
		{ SYS_setitimer, 2, sizeof(struct itimerval) },
		{ SYS_timer_create, 2, sizeof(int) },
		{ SYS_timer_gettime, 1, sizeof(struct itimerspec) },
		{ SYS_timer_settime, 3, sizeof(struct itimerspec) },
		{ SYS_clock_getres, 1, sizeof(struct timespec) },
		{ SYS_timerfd_gettime, 1, sizeof(struct itimerspec) },
		{ SYS_getcpu, 0, sizeof(int) },
		{ SYS_sched_getparam, 1, sizeof(int) },
		{ SYS_waitid, 2, sizeof(siginfo_t) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		if (outputs[i].number == call->number)
			return sandbox_put_optional(sandbox, call->args[outputs[i].argument],
						    zeroes, outputs[i].size);
	return 0;
}

static long model_uname(struct sandbox *sandbox, const struct system_call *call)
{
	struct utsname name = { "Linux", "localhost" };

	return sandbox_put(sandbox, call->args[0], &name, sizeof(name));
}

static long model_sysinfo(struct sandbox *sandbox, const struct system_call *call)
{
	struct sysinfo info = { .totalram = 1 << 20, .freeram = 1 << 19, .mem_unit = ARCH_PAGE };

	return sandbox_put(sandbox, call->args[0], &info, sizeof(info));
}

static long model_limit(struct sandbox *sandbox, const struct system_call *call)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	if (call->args[1] == RLIMIT_STACK || call->args[1] == RLIMIT_NOFILE)
		limit.rlim_cur = call->args[1] == RLIMIT_STACK ? DEFAULT_STACK : DEFAULT_FILES;
	return sandbox_put_optional(sandbox, call->args[3], &limit, sizeof(limit));
}

static long model_affinity(struct sandbox *sandbox, const struct system_call *call)
{
	uint64_t one_cpu = 1;

	return sandbox_put(sandbox, call->args[2], &one_cpu, sizeof(one_cpu)) ?:
										(long)sizeof(one_cpu);
}

static long model_random(struct sandbox *sandbox, const struct system_call *call)
{
	return sandbox_put_random(sandbox, call->args[0], call->args[1]);
}

static long model_mask(struct sandbox *sandbox, const struct system_call *call)
{
	pid_t pid = sandbox->instance.pid;
	uint64_t old = 0, set;

	tracee_get_mask(pid, &old);
	if (call->args[1]) {
		if (!instance_read(&sandbox->instance, call->args[1], &set, sizeof(set)))
			return -EFAULT;
		if (call->args[0] == SIG_BLOCK)
			set |= old;
		else if (call->args[0] == SIG_UNBLOCK)
			set = old & ~set;
		else if (call->args[0] != SIG_SETMASK)
			return -EINVAL;
		tracee_set_mask(pid, set);
	}
	return sandbox_put_optional(sandbox, call->args[2], &old, sizeof(old));
}

/* A signal of a crash that the program sends itself ends the trial. No other is sent. */
static long model_kill(struct sandbox *sandbox, const struct system_call *call)
{
	const uint64_t fatal = BIT(SIGABRT) | BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) |
			       BIT(SIGILL) | BIT(SIGKILL) | BIT(SIGTERM) | BIT(SIGQUIT) |
			       BIT(SIGTRAP);
	uint32_t signal = call->args[call->number == SYS_tgkill ? 2 : 1];
	pid_t target = call->args[0];
	bool own = call->number == SYS_tkill || target == sandbox->context->incident->pid ||
		   target <= 0;

	if (own && signal < 64 && fatal >> signal & 1)
		return sandbox_end(sandbox, ENDING_FAULTS, signal);
	sandbox->outcome->signals |= !!signal;
	return 0;
}

static long model_await(struct sandbox *sandbox, const struct system_call *call)
{
	return strand_block(sandbox, (struct wait){ WAIT_EVENT, .timeout_ms = -1 });
}

static long model_wait(struct sandbox *sandbox, const struct system_call *call)
{
	uint64_t options = call->args[call->number == SYS_waitid ? 3 : 2];

	return options & WNOHANG ? model_zeroes(sandbox, call) : model_refuse(sandbox, call);
}

static long model_exit(struct sandbox *sandbox, const struct system_call *call)
{
	return sandbox_end(sandbox, ENDING_EXITS, call->args[0] & 0xff);
}

const struct model process_models[] = {
	{ SYS_getpid, model_identity },
	{ SYS_getppid, model_identity },
	{ SYS_getpgid, model_identity },
	{ SYS_getsid, model_identity },
	{ SYS_getuid, model_identity },
	{ SYS_geteuid, model_identity },
	{ SYS_getgid, model_identity },
	{ SYS_getegid, model_identity },
	{ SYS_umask, model_identity },
	{ SYS_getresuid, model_identities },
	{ SYS_getresgid, model_identities },
	{ SYS_getrusage, model_zeroes },
	{ SYS_times, model_zeroes },
	{ SYS_rt_sigpending, model_zeroes },
	{ SYS_getitimer, model_zeroes },
	{ SYS_setitimer, model_zeroes },
	{ SYS_timer_create, model_zeroes },
	{ SYS_timer_gettime, model_zeroes },
	{ SYS_timer_settime, model_zeroes },
	{ SYS_clock_getres, model_zeroes },
	{ SYS_timerfd_gettime, model_zeroes },
	{ SYS_getcpu, model_zeroes },
	{ SYS_sched_getparam, model_zeroes },
	{ SYS_uname, model_uname },
	{ SYS_sysinfo, model_sysinfo },
	{ SYS_prlimit64, model_limit },
	{ SYS_sched_getaffinity, model_affinity },
	{ SYS_getrandom, model_random },
	{ SYS_rt_sigprocmask, model_mask },
	{ SYS_rt_sigaction, model_really },
	{ SYS_rt_sigreturn, model_really },
	{ SYS_sigaltstack, model_really },
	{ SYS_kill, model_kill },
	{ SYS_tkill, model_kill },
	{ SYS_tgkill, model_kill },
	{ SYS_rt_sigsuspend, model_await },
	{ SYS_rt_sigtimedwait, model_await },
	{ SYS_wait4, model_wait },
	{ SYS_waitid, model_wait },
	{ SYS_exit_group, model_exit },
	{ SYS_HARMLESS, model_succeed },
	{ SYS_timer_delete, model_succeed },
	{ SYS_getgroups, model_succeed },
	{ SYS_prctl, model_succeed },
	{ SYS_setpgid, model_succeed },
	{ SYS_getpriority, model_succeed },
	{ SYS_setpriority, model_succeed },
	{ SYS_sched_setaffinity, model_succeed },
	{ SYS_sched_getscheduler, model_succeed },
	{ SYS_sched_get_priority_min, model_succeed },
	{ SYS_sched_get_priority_max, model_succeed },
	{ 0 },
};
