// SPDX-License-Identifier: GPL-2.0-only
/* Calls that name a file. A trial sees the task's files as they are, and changes none. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "trial/evidence.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static int read_path(struct sandbox *sandbox, const struct system_call *call, char *path)
{
	if (!instance_read_string(&sandbox->instance, call->args[1], path, PATH_MAX))
		return -EFAULT;
	/* These would be ours, and not the task's. */
	if (starts_with(path, "/proc/self") || starts_with(path, "/proc/thread-self") ||
	    starts_with(path, "/dev/fd/") || starts_with(path, "/dev/std"))
		return -ENOENT;
	if (*path && *path != '/' && (int)call->args[0] != AT_FDCWD) {
		model_refuse(sandbox, call);
		return -ENOENT;
	}
	return 0;
}

static int open_path(struct sandbox *sandbox, const char *path, int flags)
{
	struct incident *in = sandbox->context->incident;

	return in->ops->open_path(in, path, flags);
}

/* Whether the call is about a descriptor, and not a path. */
static bool has_no_path(struct sandbox *sandbox, const struct system_call *call)
{
	char first;

	return call->number == SYS_fstat ||
	       (instance_read(&sandbox->instance, call->args[1], &first, 1) && !first);
}

/* An O_PATH descriptor, or for an empty path a duplicate of the one that the call names. */
static int look_up(struct sandbox *sandbox, const struct system_call *call, int flags)
{
	char path[PATH_MAX] = "";
	int err = call->number == SYS_fstat ? 0 : read_path(sandbox, call, path);
	struct file *file;

	if (err)
		return err;
	if (*path)
		return open_path(sandbox, path,
				 O_PATH | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0));
	file = files_get(&sandbox->files, call->args[0]);
	if (!file)
		return -EBADF;
	/* What the trial has made up looks like the null device. */
	if (file_own(&sandbox->files, file) < 0)
		return open_path(sandbox, "/dev/null", O_PATH);
	err = dup(file_own(&sandbox->files, file));
	return err < 0 ? -errno : err;
}

static long finish(int own, long result)
{
	close(own);
	return result;
}

static long model_stat(struct sandbox *sandbox, const struct system_call *call)
{
	bool by_number = call->number == SYS_fstat;
	int own = look_up(sandbox, call, by_number ? 0 : call->args[3]);
	const struct file *file;
	struct stat status;

	if (own < 0)
		return own;
	if (fstat(own, &status))
		return finish(own, -errno);
	file = has_no_path(sandbox, call) ? files_get(&sandbox->files, call->args[0]) : NULL;
	if (file && file->contents.changed) {
		status.st_mode = S_IFREG | (status.st_mode & ~S_IFMT);
		status.st_size = file->contents.size;
	}
	return finish(own,
		      sandbox_put(sandbox, call->args[by_number ? 1 : 2], &status, sizeof(status)));
}

static long model_statx(struct sandbox *sandbox, const struct system_call *call)
{
	int own = look_up(sandbox, call, call->args[2]);
	struct statx status;

	if (own < 0)
		return own;
	return finish(own, statx(own, "", AT_EMPTY_PATH, call->args[3], &status) ?
				   -errno :
				   sandbox_put(sandbox, call->args[4], &status, sizeof(status)));
}

static long model_access(struct sandbox *sandbox, const struct system_call *call)
{
	int own = look_up(sandbox, call, 0);

	return own < 0 ? own : finish(own, 0);
}

static long model_readlink(struct sandbox *sandbox, const struct system_call *call)
{
	int own = look_up(sandbox, call, AT_SYMLINK_NOFOLLOW);
	char target[PATH_MAX];
	ssize_t size;

	if (own < 0)
		return own;
	size = readlinkat(own, "", target, MIN(call->args[3], sizeof(target)));
	return finish(own, size < 0					     ? -EINVAL :
			   sandbox_put(sandbox, call->args[2], target, size) ?:
									       size);
}

static long model_getcwd(struct sandbox *sandbox, const struct system_call *call)
{
	int own = open_path(sandbox, ".", O_PATH);
	char link[32], path[PATH_MAX] = "";
	size_t size;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", own);
	if (own < 0 || finish(own, readlink(link, path, sizeof(path) - 1)) < 0)
		return model_refuse(sandbox, call);
	size = strlen(path) + 1;
	return size > call->args[1]			       ? -ERANGE :
	       sandbox_put(sandbox, call->args[0], path, size) ?:
								 (long)size;
}

/* A folder that the trial has made exists for nobody, so after any such change all are taken to. */
static bool has_folder(struct sandbox *sandbox, const char *path)
{
	int own = open_path(sandbox, dirname(strdupa(path)), O_PATH);

	return own < 0 ? sandbox->outcome->stored > 0 : finish(own, true);
}

static long model_nameless(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = files_make(&sandbox->files, DESCRIPTOR_FILE, O_RDWR, -1);

	file->dispensable = true;
	contents_resize(&file->contents, -1, 0);
	return files_install(&sandbox->files, file, 0);
}

static long model_open(struct sandbox *sandbox, const struct system_call *call)
{
	enum descriptor_kind kind = DESCRIPTOR_FILE;
	int flags = call->args[2], own;
	char path[PATH_MAX];
	struct stat status;
	struct file *file;

	if ((flags & O_TMPFILE) == O_TMPFILE)
		return model_nameless(sandbox, call);
	own = read_path(sandbox, call, path) ?: open_path(sandbox, path, flags & O_NOFOLLOW);
	if (own == -ENXIO && starts_with(path, "/dev/"))
		kind = strstr(path, "tty") ? DESCRIPTOR_TERMINAL : DESCRIPTOR_NULL;
	else if (own == -ENXIO)
		return model_refuse(sandbox, call);
	else if (own < 0 && !(own == -ENOENT && flags & O_CREAT && has_folder(sandbox, path)))
		return own;
	else if (own >= 0 && flags & O_CREAT && flags & O_EXCL)
		return finish(own, -EEXIST);
	else if (own >= 0 && !fstat(own, &status) && S_ISDIR(status.st_mode))
		kind = DESCRIPTOR_FOLDER;
	file = files_make(&sandbox->files, kind, flags, own);
	file->dispensable = descriptors_is_history(&sandbox->context->descriptors, path);
	if (kind == DESCRIPTOR_FILE && (own < 0 || flags & O_TRUNC)) {
		contents_resize(&file->contents, own, 0);
		sandbox->outcome->makes_files |= !(flags & O_APPEND) && !file->dispensable;
	}
	sandbox->loads |= kind == DESCRIPTOR_FILE && (flags & O_ACCMODE) == O_RDONLY;
	file->log_like = !fnmatch(LOG_LIKE, path, FNM_EXTMATCH);
	file->random = !fnmatch("/dev/?(u)random", path, FNM_EXTMATCH);
	return files_install(&sandbox->files, file, 0);
}

static bool names_no_socket(struct sandbox *sandbox, const struct system_call *call)
{
	struct sockaddr_un address = { 0 };
	int own;

	if (!instance_read(&sandbox->instance, call->args[1], &address,
			   MIN((socklen_t)call->args[2], sizeof(address) - 1)) ||
	    address.sun_family != AF_UNIX || !*address.sun_path)
		return false;
	own = open_path(sandbox, address.sun_path, O_PATH);
	return own < 0 ? own == -ENOENT : finish(own, false);
}

/*
 * Nobody answers a trial. A log needs no answer, a socket that is not there would give none, and a
 * server that does not block goes back to its loop without one.
 */
static long model_connect(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = files_get(&sandbox->files, call->args[0]);

	if (file && file->kind == DESCRIPTOR_SYSLOG)
		return 0;
	if (names_no_socket(sandbox, call))
		return -ENOENT;
	if (!file || !(file->flags & O_NONBLOCK) ||
	    !descriptors_serve(&sandbox->context->descriptors))
		return model_refuse(sandbox, call);
	evidence_connected(sandbox, file);
	return 0;
}

static bool names_history(struct sandbox *sandbox, uint64_t address)
{
	char path[PATH_MAX];

	return instance_read_string(&sandbox->instance, address, path, sizeof(path)) &&
	       descriptors_is_history(&sandbox->context->descriptors, path);
}

static long model_change(struct sandbox *sandbox, const struct system_call *call)
{
	sandbox->outcome->stored++;
	return 0;
}

static long model_change_one(struct sandbox *sandbox, const struct system_call *call)
{
	return names_history(sandbox, call->args[1]) ? 0 : model_change(sandbox, call);
}

static long model_rename(struct sandbox *sandbox, const struct system_call *call)
{
	if (names_history(sandbox, call->args[1]) && names_history(sandbox, call->args[3]))
		return 0;
	sandbox->outcome->renames = true;
	return model_change(sandbox, call);
}

static long model_statfs(struct sandbox *sandbox, const struct system_call *call)
{
	struct statfs roomy = { .f_bsize = ARCH_PAGE,
				.f_blocks = 1 << 24,
				.f_bfree = 1 << 23,
				.f_bavail = 1 << 23,
				.f_namelen = NAME_MAX };

	return sandbox_put(sandbox, call->args[1], &roomy, sizeof(roomy));
}

static long model_no_attribute(struct sandbox *sandbox, const struct system_call *call)
{
	return -ENODATA;
}

const struct model path_models[] = {
	{ SYS_openat, model_open },
	{ SYS_memfd_create, model_nameless },
	{ SYS_fstat, model_stat },
	{ SYS_newfstatat, model_stat },
	{ SYS_statx, model_statx },
	{ SYS_faccessat, model_access },
	{ SYS_faccessat2, model_access },
	{ SYS_readlinkat, model_readlink },
	{ SYS_getcwd, model_getcwd },
	{ SYS_connect, model_connect },
	{ SYS_statfs, model_statfs },
	{ SYS_fstatfs, model_statfs },
	{ SYS_getxattr, model_no_attribute },
	{ SYS_lgetxattr, model_no_attribute },
	{ SYS_fgetxattr, model_no_attribute },
	{ SYS_listxattr, model_succeed },
	{ SYS_chdir, model_succeed },
	{ SYS_unlinkat, model_change_one },
	{ SYS_renameat, model_rename },
	{ SYS_renameat2, model_rename },
	{ SYS_mkdirat, model_change },
	{ SYS_mknodat, model_change },
	{ SYS_linkat, model_change },
	{ SYS_symlinkat, model_change },
	{ SYS_fchmodat, model_change_one },
	{ SYS_fchownat, model_change_one },
	{ SYS_utimensat, model_change_one },
	{ SYS_truncate, model_change },
	{ SYS_setxattr, model_change },
	{ 0 },
};
