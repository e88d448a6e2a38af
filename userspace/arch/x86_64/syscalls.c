// SPDX-License-Identifier: GPL-2.0-only
/* The calls that x86-64 kept from before the generic table, as their generic equals. */
#include "arch/x86_64/x86_64.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#define CALL(number, ...) ((struct system_call){ number, { __VA_ARGS__ } })

static struct system_call generic(const struct system_call *call)
{
	const uint64_t *a = call->args;

	switch (call->number) {
	case SYS_open:
		return CALL(SYS_openat, AT_FDCWD, a[0], a[1], a[2]);
	case SYS_creat:
		return CALL(SYS_openat, AT_FDCWD, a[0], O_WRONLY | O_CREAT | O_TRUNC);
	case SYS_stat:
		return CALL(SYS_newfstatat, AT_FDCWD, a[0], a[1], 0);
	case SYS_lstat:
		return CALL(SYS_newfstatat, AT_FDCWD, a[0], a[1], AT_SYMLINK_NOFOLLOW);
	case SYS_access:
		return CALL(SYS_faccessat, AT_FDCWD, a[0], a[1]);
	case SYS_readlink:
		return CALL(SYS_readlinkat, AT_FDCWD, a[0], a[1], a[2]);
	case SYS_unlink:
	case SYS_rmdir:
	case SYS_mkdir:
	case SYS_mknod:
	case SYS_link:
	case SYS_symlink:
	case SYS_chmod:
	case SYS_chown:
	case SYS_lchown:
	case SYS_utime:
	case SYS_utimes:
		return CALL(SYS_unlinkat, 0); /* all are changes to a name */
	case SYS_rename:
		return CALL(SYS_renameat, AT_FDCWD, a[0], AT_FDCWD, a[1]);
	case SYS_dup2:
		return CALL(SYS_dup3, a[0], a[1]);
	case SYS_pipe:
		return CALL(SYS_pipe2, a[0]);
	case SYS_eventfd:
		return CALL(SYS_eventfd2, a[0]);
	case SYS_epoll_create:
		return CALL(SYS_epoll_create1, 0);
	case SYS_epoll_wait:
		return CALL(SYS_epoll_pwait, a[0], a[1], a[2], a[3]);
	case SYS_poll:
		return CALL(SYS_POLL_MS, a[0], a[1], a[2]);
	case SYS_select:
		return CALL(SYS_SELECT_TIMEVAL, a[0], a[1], a[2], a[3], a[4]);
	case SYS_time:
		return CALL(SYS_SECONDS, a[0]);
	case SYS_pause:
		return CALL(SYS_rt_sigsuspend, 0);
	case SYS_alarm:
		return CALL(SYS_HARMLESS, 0);
	case SYS_getpgrp:
		return CALL(SYS_getpgid, 0);
	case SYS_fork:
	case SYS_vfork:
		return CALL(SYS_clone, SIGCHLD);
	case SYS_clone:
		return CALL(SYS_clone, a[0], a[1], a[2], a[4], a[3]);
	}
	return *call;
}

void x86_syscall_normalise(struct system_call *call)
{
	*call = generic(call);
}
