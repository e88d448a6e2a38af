// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/exec.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "backend/ptrace/inject.h"
#include "backend/ptrace/proc.h"
#include "backend/ptrace/stop.h"
#include "process/tracee.h"

/* The path that execve() was given, which for a script is not the executable's. */
struct called {
	uint64_t address;
	char path[PATH_MAX];
	struct stat file; /* zero if it cannot be found */
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void called_read(pid_t pid, struct called *called)
{
	char path[PROC_PATH_MAX + PATH_MAX];

	*called = (struct called){ proc_auxv(pid, AT_EXECFN) };
	tracee_read(pid, called->address, called->path, sizeof(called->path) - 1);
	snprintf(path, sizeof(path), "/proc/%d/%s/%s", pid, *called->path == '/' ? "root" : "cwd",
		 called->path);
	stat(path, &called->file);
}

static bool is_excepted(char *const *except, pid_t pid, const struct stat *executable)
{
	char real[PATH_MAX] = "";
	struct called called;
	struct stat named;

	called_read(pid, &called);
	if (readlink(PROC(pid, "exe"), real, sizeof(real) - 1) < 0)
		return false;
	for (; *except; except++) {
		if (!strcmp(*except, basename(called.path)) || !strcmp(*except, basename(real)))
			return true;
		if (**except == '/' && !stat(*except, &named) &&
		    (same_file(&named, executable) || same_file(&named, &called.file)))
			return true;
	}
	return false;
}

static bool gains_rights(pid_t pid, const struct stat *executable)
{
	bool set_uid = executable->st_mode & S_ISUID;
	bool set_gid = executable->st_mode & S_ISGID && executable->st_mode & S_IXGRP;
	bool capable = getxattr(PROC(pid, "exe"), "security.capability", NULL, 0) > 0;
	struct proc_status status;
	struct statvfs mount;

	if (!set_uid && !set_gid && !capable)
		return false;
	if (proc_status(pid, &status) || status.no_new_privs ||
	    (!statvfs(PROC(pid, "exe"), &mount) && mount.f_flag & ST_NOSUID))
		return false;
	/* Root gains nothing from su, and what that starts stays protected. */
	return (set_uid && executable->st_uid != status.uid) ||
	       (set_gid && executable->st_gid != status.gid) || (capable && status.uid);
}

/*
 * The kernel withholds the rights from a program that an unprivileged process traces. None of it
 * has run yet, so it is made to repeat the call, with the arguments on its new stack, once let go.
 */
static bool arrange_second_exec(pid_t pid, const struct stat *executable)
{
	static const char self[] = "/proc/self/exe";
	uint64_t instruction = inject_find_instruction(pid), argc, argv, path;
	struct regs regs;
	struct called called;

	/* The first call has yet to store its result, in a register that the second needs. */
	if (ptrace(PTRACE_SYSCALL, pid, 0, 0) || stop_next(pid) != SYSCALL_STOP)
		return false;
	if (!instruction || tracee_get_regs(pid, &regs) ||
	    tracee_read(pid, regs_sp(&regs), &argc, sizeof(argc)) != sizeof(argc))
		return false;
	called_read(pid, &called);
	path = called.address;
	if (!same_file(&called.file, executable)) {
		path = regs_sp(&regs) - sizeof(self);
		if (tracee_write(pid, path, self, sizeof(self)) != sizeof(self))
			return false;
	}
	argv = regs_sp(&regs) + sizeof(argc);
	arch.syscall_prepare(
		&regs, instruction,
		&(struct system_call){ SYS_execve,
				       { path, argv, argv + (argc + 1) * sizeof(argv) } });
	return !tracee_set_regs(pid, &regs);
}

bool exec_let_go(const struct tracer_client *client, pid_t pid)
{
	struct proc_status status;
	struct stat executable;
	const char *why = NULL;
	bool excepted = false;

	if (stat(PROC(pid, "exe"), &executable)) {
		/* It could never be recovered, and the set-id programs that it starts would break. */
		if (errno == EACCES)
			why = "is execute-only or another user's, so it runs unprotected, "
			      "and gets no set-id rights from this exec";
	} else {
		excepted = *client->except && is_excepted(client->except, pid, &executable);
		if (gains_rights(pid, &executable)) {
			if (!arrange_second_exec(pid, &executable))
				why = "is set-id, and runs unprotected and without its rights";
			else if (!excepted)
				why = "is set-id, so it runs unprotected";
		}
	}
	if (!why && !excepted)
		return false;
	if (why && !proc_status(pid, &status))
		client->let_go(client->data, pid, status.name, why);
	ptrace(PTRACE_DETACH, pid, 0, 0);
	return true;
}
