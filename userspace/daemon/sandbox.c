// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/sandbox.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/reprieve.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/module/worker.h"
#include "base/file.h"
#include "base/terms.h"
#include "daemon/log.h"

#define MUST(call) must((call) >= 0, #call)
#define GIB (1ULL << 30)

/* The engine's, the C library's and our own. Those with conditions are in restrict_calls(). */
static const char *const plain_calls[] = {
	/* clang-format off */
	"brk", "mmap", "munmap", "mprotect", "mremap", "madvise", "memfd_create", "ftruncate",
	"read", "pread64", "readv", "preadv", "write", "pwrite64", "writev", "pwritev", "lseek",
	"close", "close_range", "dup", "dup2", "dup3", "fcntl", "poll", "ppoll", "sendmsg", "recvmsg",
	"fstat", "newfstatat", "statx", "fstatfs", "readlink", "readlinkat", "getdents64",
	"faccessat", "faccessat2", "getsockname", "getpeername", "getsockopt",
	"ptrace", "process_vm_readv", "process_vm_writev", "wait4", "waitid", "kill", "tgkill",
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "rt_sigtimedwait", "sigaltstack",
	"setitimer", "getitimer", "timer_create", "timer_settime", "timer_delete", "timerfd_gettime",
	"clock_gettime", "clock_getres", "clock_nanosleep", "gettimeofday", "time", "getrusage",
	"getpid", "gettid", "getppid", "getuid", "geteuid", "getgid", "getegid", "getrandom", "uname",
	"sysinfo", "prlimit64", "sched_getaffinity", "sched_setaffinity", "sched_yield", "getcpu",
	"futex", "set_robust_list", "restart_syscall", "exit", "exit_group", NULL,
	/* clang-format on */
};

/* They only ask. */
static const unsigned int plain_ioctls[] = {
	TCGETS, TCGETS2, TIOCGWINSZ, TIOCGPGRP, TIOCGSID, TIOCGPTN, TIOCGETD, TIOCOUTQ, FIONREAD,
};

static void must(bool succeeded, const char *what)
{
	if (succeeded)
		return;
	log_line(LOG_ERR, "a worker cannot enter its sandbox: %s: %s", what, strerror(errno));
	exit(EXIT_FAILURE);
}

static void set_limits(void)
{
	static const struct {
		int resource;
		rlim_t most;
	} limits[] = {
		{ RLIMIT_DATA, GIB }, { RLIMIT_AS, 16 * GIB }, { RLIMIT_FSIZE, GIB },
		{ RLIMIT_CORE, 0 },   { RLIMIT_NPROC, 16 },    { RLIMIT_NOFILE, 1024 },
	};
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* If memory runs out, a trial goes before any real work does. */
	MUST(write(fd, "1000", 4));
	close(fd);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		MUST(setrlimit(limits[i].resource,
			       &(struct rlimit){ limits[i].most, limits[i].most }));
}

static void leave_file_system(void)
{
	const unsigned long inert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mount("reprieve", "/sys", "tmpfs", inert, "mode=0555,size=4k"));
	MUST(chdir("/sys"));
	MUST(mkdir("proc", 0555));
	MUST(mount("proc", "proc", "proc", inert, "hidepid=invisible"));
	/* This stacks the old root on the new, from where it can be detached. */
	MUST(syscall(SYS_pivot_root, ".", "."));
	MUST(umount2(".", MNT_DETACH));
}

static int keep_capabilities(uint32_t kept)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = { { .effective = kept, .permitted = kept } };

	return syscall(SYS_capset, &header, data);
}

static void leave_root(void)
{
	uid_t uid = SANDBOX_FIRST_UID + getpid();
	char scope[8] = "";

	file_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", scope, sizeof(scope));
	MUST(setgroups(0, NULL));
	MUST(setresgid(uid, uid, uid));
	MUST(prctl(PR_SET_KEEPCAPS, 1));
	MUST(setresuid(uid, uid, uid));
	/*
	 * At this scope Yama wants CAP_SYS_PTRACE, which is harmless in a namespace that holds
	 * only us. Otherwise we do without: in it, every file would seem to be nobody's.
	 */
	if (*scope == '2') {
		MUST(keep_capabilities(BIT(CAP_SYS_ADMIN)));
		MUST(unshare(CLONE_NEWUSER));
	}
	MUST(keep_capabilities(*scope == '2' ? BIT(CAP_SYS_PTRACE) : 0));
	MUST(prctl(PR_SET_DUMPABLE, 1));
}

static int allow_if(scmp_filter_ctx filter, const char *name, unsigned int argument, uint64_t mask,
		    uint64_t value)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 1,
				SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

static int allow_all(scmp_filter_ctx filter, const char *const *names)
{
	int err = 0;

	/* A rule without conditions would swallow those with. */
	for (; !err && *names; names++)
		if (strcmp(*names, "ioctl") && strcmp(*names, "clone"))
			err = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
					       seccomp_syscall_resolve_name(*names), 0);
	return err;
}

static int restrict_calls(void)
{
	const uint64_t type = _IOC_TYPEMASK << _IOC_TYPESHIFT;
	const uint64_t namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID |
				    CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
	const uint64_t changes = O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int err = filter ? allow_all(filter, plain_calls) : -ENOMEM;

	err = err ?: allow_all(filter, module_worker_syscalls);
	err = err ?: allow_if(filter, "clone", 0, namespaces, 0);
	err = err ?: allow_if(filter, "openat", 2, changes, 0);
	err = err ?: allow_if(filter, "ioctl", 1, type, _IO(REPRIEVE_IOCTL, 0));
	err = err ?: allow_if(filter, "ioctl", 1, type, PERF_EVENT_IOC_ENABLE & type);
	for (size_t i = 0; !err && i < ARRAY_SIZE(plain_ioctls); i++)
		err = allow_if(filter, "ioctl", 1, UINT32_MAX, plain_ioctls[i]);
	err = err ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	err = err ?: seccomp_load(filter);
	seccomp_release(filter);
	errno = -err;
	return err;
}

void sandbox_enter(void)
{
	set_limits();
	leave_file_system();
	leave_root();
	MUST(restrict_calls());
}
