// SPDX-License-Identifier: GPL-2.0-only
/* The task's files. Its paths are untrusted: nothing is opened for real before its type is known. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/ptrace/frozen.h"

/* Turns an O_PATH descriptor, which it closes, into one for reading. An @inode of 0 is any. */
static int reopen(int handle, uint64_t inode)
{
	char path[PROC_PATH_MAX];
	struct stat about;
	int fd;

	if (handle < 0)
		return handle;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	if (fstat(handle, &about) || (inode && about.st_ino != inode))
		fd = -ESTALE;
	else if (S_ISLNK(about.st_mode))
		fd = -ELOOP;
	else if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))
		fd = -ENXIO;
	else if ((fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		fd = -errno;
	close(handle);
	return fd;
}

static int locate(const char *path, int flags)
{
	int handle = open(path, O_PATH | O_CLOEXEC | flags);

	return handle < 0 ? -errno : handle;
}

static int locate_within(const char *root, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_IN_ROOT };
	int top = locate(root, 0), handle;

	if (top < 0)
		return top;
	handle = syscall(SYS_openat2, top, path, &how, sizeof(how));
	if (handle < 0)
		handle = -errno;
	close(top);
	return handle;
}

static int link_target(const char *link, char target[PATH_MAX])
{
	ssize_t length = readlink(link, target, PATH_MAX - 1);

	target[length < 0 ? 0 : length] = '\0';
	return length < 0 ? -errno : 0;
}

/* /proc gives a path from our root. This makes it one from the task's, which chroot() moves. */
static int path_in_root(pid_t tid, const char *link, char path[PATH_MAX])
{
	char root[PATH_MAX];
	int error = link_target(PROC(tid, "root"), root) ?: link_target(link, path);
	size_t length = strlen(root);

	if (!error && length > 1 && !strncmp(path, root, length) &&
	    (path[length] == '/' || !path[length]))
		memmove(path, path + length, strlen(path + length) + 1);
	return error;
}

/*
 * Only the privileged may follow a link in map_files, so others go by its text, and check that the
 * file was not replaced. They check the inode alone: on btrfs and overlayfs, stat() and the list of
 * mappings name different devices.
 */
int files_open_code(struct incident *in, const struct mapping *code)
{
	pid_t tid = frozen_of(in)->task.tid;
	char link[PROC_PATH_MAX], path[PATH_MAX];
	int fd;

	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, code->start,
		 code->end);
	fd = reopen(locate(link, 0), 0);
	if (fd < 0 && !path_in_root(tid, link, path))
		fd = reopen(locate_within(PROC(tid, "root"), path, 0), code->inode);
	/* It may have been mapped before a chroot(), or be the program, deleted since. */
	if (fd < 0 && !link_target(link, path))
		fd = reopen(locate(path, 0), code->inode);
	if (fd < 0)
		fd = reopen(locate(PROC(tid, "exe"), 0), code->inode);
	return fd;
}

static int locate_as_task(pid_t tid, const char *path, int flags)
{
	static const char self[] = "/proc/self/";
	char folder[PATH_MAX], whole[2 * PATH_MAX];
	int error;

	if (!*path)
		return -ENOENT;
	/* That link would lead to us. */
	if (!strncmp(path, self, strlen(self))) {
		snprintf(whole, sizeof(whole), "/proc/%d/%s", tid, path + strlen(self));
		return locate(whole, flags);
	}
	if (*path == '/')
		return locate_within(PROC(tid, "root"), path, flags);
	error = path_in_root(tid, PROC(tid, "cwd"), folder);
	if (error)
		return error;
	snprintf(whole, sizeof(whole), "%s/%s", folder, path);
	return locate_within(PROC(tid, "root"), whole, flags);
}

int files_open_path(struct incident *in, const char *path, int flags)
{
	int handle = locate_as_task(frozen_of(in)->task.tid, path, flags & O_NOFOLLOW);

	return flags & O_PATH ? handle : reopen(handle, 0);
}
