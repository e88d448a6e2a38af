// SPDX-License-Identifier: GPL-2.0-only
/* Making, copying and asking about descriptors. No change reaches the task's own. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trial/evidence.h"

enum {
	KERNEL_TERMIOS = 36, /* the C library's structure is longer */
	MAX_ANSWER = 512,
	MAX_ENTRIES = 32 << 10,
};

static struct file *file_of(struct sandbox *sandbox, const struct system_call *call)
{
	return files_get(&sandbox->files, call->args[0]);
}

/* Of several ranges of one file, the last that was locked or unlocked stands for all. */
static long set_locked(struct sandbox *sandbox, struct file *file, bool locked)
{
	if (!file)
		return -EBADF;
	sandbox->outcome->file_locks += locked - file_is_locked(&sandbox->files, file);
	file->locked = locked;
	return 0;
}

static long model_close(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);

	if (!file)
		return -EBADF;
	evidence_closed(sandbox, file);
	set_locked(sandbox, file, false);
	files_set(&sandbox->files, call->args[0], NULL);
	return 0;
}

/* Only as a patch uses it: once, and on files of the task's that it has only read. */
static long model_close_range(struct sandbox *sandbox, const struct system_call *call)
{
	struct files *files = &sandbox->files;

	if (call->args[2] || files->closed_to || call->args[1] >= INT_MAX)
		return model_refuse(sandbox, call);
	files->closed_from = call->args[0];
	files->closed_to = call->args[1] + 1;
	return 0;
}

static long model_shutdown(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);

	if (!file)
		return -EBADF;
	if (call->args[1] != SHUT_RD)
		evidence_closed(sandbox, file);
	file->shut |= call->args[1] == SHUT_RDWR;
	sandbox->files.changes++;
	return 0;
}

static long model_dup(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);

	if (!file)
		return -EBADF;
	if (call->number == SYS_dup)
		return files_install(&sandbox->files, file, 0);
	files_set(&sandbox->files, call->args[1], file);
	return (int)call->args[1];
}

static long model_flock(struct sandbox *sandbox, const struct system_call *call)
{
	return set_locked(sandbox, file_of(sandbox, call), !(call->args[1] & LOCK_UN));
}

static long model_fcntl(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);
	short type;

	if (!file)
		return -EBADF;
	switch (call->args[1]) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		return files_install(&sandbox->files, file, call->args[2]);
	case F_GETFL:
		return file->flags;
	case F_SETFL:
		file->flags = (file->flags & O_ACCMODE) | (call->args[2] & ~O_ACCMODE);
		return 0;
	case F_SETLK:
	case F_SETLKW:
	case F_OFD_SETLK:
	case F_OFD_SETLKW:
		return instance_read(&sandbox->instance, call->args[2], &type, sizeof(type)) ?
			       set_locked(sandbox, file, type != F_UNLCK) :
			       -EFAULT;
	case F_GETLK:
	case F_OFD_GETLK:
		return sandbox_put(sandbox, call->args[2], &(short){ F_UNLCK }, sizeof(short));
	}
	return 0;
}

static long ask_terminal(struct sandbox *sandbox, struct file *file, const struct system_call *call,
			 size_t size)
{
	struct files *files = &sandbox->files;
	char answer[MAX_ANSWER] = "";

	if (file->kind != DESCRIPTOR_TERMINAL)
		return -ENOTTY;
	if (file->origin && ioctl(file_own(files, file), (uint32_t)call->args[1], answer))
		return -errno;
	return sandbox_put(sandbox, call->args[2], answer, size);
}

static long model_ioctl(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);
	int number = 0;

	if (!file)
		return -EBADF;
	switch ((uint32_t)call->args[1]) {
	case TCGETS:
		return ask_terminal(sandbox, file, call, KERNEL_TERMIOS);
	case TIOCGWINSZ:
		return ask_terminal(sandbox, file, call, sizeof(struct winsize));
	case TIOCGPGRP:
		number = sandbox->context->incident->pid;
		return file->kind != DESCRIPTOR_TERMINAL ?
			       -ENOTTY :
			       sandbox_put(sandbox, call->args[2], &number, sizeof(number));
	case FIONREAD:
		number = file->input.size; /* fall through */
	case TIOCOUTQ:
		return sandbox_put(sandbox, call->args[2], &number, sizeof(number));
	case FIONBIO:
		instance_read(&sandbox->instance, call->args[2], &number, sizeof(number));
		file->flags = number ? file->flags | O_NONBLOCK : file->flags & ~O_NONBLOCK;
		return 0;
	case TCSETS:
	case TCSETSW:
	case TCSETSF:
		sandbox->outcome->sets_terminal = true;
		break;
	case FIOCLEX:
	case FIONCLEX:
		return 0;
	}
	/* A terminal's settings are taken, and kept from it. */
	if (file->kind == DESCRIPTOR_TERMINAL)
		return 0;
	return _IOC_TYPE(call->args[1]) == 'T' ? -ENOTTY : model_refuse(sandbox, call);
}

static long model_pipe(struct sandbox *sandbox, const struct system_call *call)
{
	bool pair = call->number == SYS_socketpair;
	int flags = call->args[1] & O_NONBLOCK, fds[2];
	struct file *ends[2];

	for (int i = 0; i < 2; i++) {
		ends[i] = files_make(&sandbox->files, pair ? DESCRIPTOR_PAIR : DESCRIPTOR_PIPE,
				     flags | (pair ? O_RDWR : i), -1);
		fds[i] = files_install(&sandbox->files, ends[i], 0);
	}
	ends[1]->reader = ends[0];
	ends[0]->reader = ends[1];
	return sandbox_put(sandbox, call->args[pair ? 3 : 0], fds, sizeof(fds));
}

static long model_create(struct sandbox *sandbox, const struct system_call *call)
{
	enum descriptor_kind kind = DESCRIPTOR_OTHER;
	int flags = O_RDWR | (call->args[1] & O_NONBLOCK);

	if (call->number == SYS_eventfd2)
		kind = DESCRIPTOR_EVENT;
	else if (call->number == SYS_timerfd_create)
		kind = DESCRIPTOR_TIMER;
	else if (call->number == SYS_epoll_create1)
		kind = DESCRIPTOR_EPOLL;
	else if (call->number == SYS_socket && call->args[0] == AF_UNIX &&
		 (call->args[1] & 0xf) == SOCK_DGRAM)
		kind = DESCRIPTOR_SYSLOG;
	else if (call->number == SYS_socket)
		kind = DESCRIPTOR_PEER;
	return files_install(&sandbox->files, files_make(&sandbox->files, kind, flags, -1), 0);
}

static long model_ask_socket(struct sandbox *sandbox, const struct system_call *call)
{
	const uint64_t *out = call->args + (call->number == SYS_getsockopt ? 3 : 1);
	struct file *file = file_of(sandbox, call);
	int own = file ? file_own(&sandbox->files, file) : -1, err = 0;
	char answer[MAX_ANSWER] = "";
	socklen_t room, size;

	if (!file || !instance_read(&sandbox->instance, out[1], &room, sizeof(room)))
		return file ? -EFAULT : -EBADF;
	size = room = MIN(room, sizeof(answer));
	if (call->number == SYS_getsockname)
		err = getsockname(own, (struct sockaddr *)answer, &size);
	else if (call->number == SYS_getpeername)
		err = getpeername(own, (struct sockaddr *)answer, &size);
	/* Reading SO_ERROR clears it, and another protocol's options may take pointers. */
	else if (call->args[1] == SOL_SOCKET && call->args[2] != SO_ERROR &&
		 call->args[2] <= SO_DOMAIN)
		err = getsockopt(own, SOL_SOCKET, call->args[2], answer, &size);
	if (err)
		return -errno;
	return sandbox_put(sandbox, out[0], answer, MIN(size, room)) ?:
		       sandbox_put(sandbox, out[1], &size, sizeof(size));
}

static long model_seek(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);
	off_t offset = call->args[1];

	if (!file)
		return -EBADF;
	if (file->kind != DESCRIPTOR_FILE && file->kind != DESCRIPTOR_FOLDER)
		return file->kind == DESCRIPTOR_NULL ? 0 : -ESPIPE;
	if (call->args[2] == SEEK_END)
		offset += contents_size(&file->contents, file_own(&sandbox->files, file));
	else if (call->args[2] == SEEK_CUR)
		offset += file->offset;
	if (offset < 0)
		return -EINVAL;
	file->offset = offset;
	return offset;
}

/* Reading a folder that the task has open would move its offset. */
static long model_entries(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);
	char entries[MAX_ENTRIES];
	ssize_t size;

	if (!file || file->origin)
		return model_refuse(sandbox, call);
	size = getdents64(file->own, entries, MIN(call->args[2], sizeof(entries)));
	return size < 0 ? -errno : sandbox_put(sandbox, call->args[1], entries, size) ?: size;
}

static long model_resize(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *file = file_of(sandbox, call);

	if (!file)
		return -EBADF;
	if (call->number == SYS_ftruncate && (off_t)call->args[1] >= 0)
		contents_resize(&file->contents, file_own(&sandbox->files, file), call->args[1]);
	sandbox->outcome->stored += !file->dispensable;
	return 0;
}

const struct model descriptor_models[] = {
	{ SYS_close, model_close },
	{ SYS_close_range, model_close_range },
	{ SYS_shutdown, model_shutdown },
	{ SYS_dup, model_dup },
	{ SYS_dup3, model_dup },
	{ SYS_fcntl, model_fcntl },
	{ SYS_ioctl, model_ioctl },
	{ SYS_pipe2, model_pipe },
	{ SYS_socketpair, model_pipe },
	{ SYS_eventfd2, model_create },
	{ SYS_epoll_create1, model_create },
	{ SYS_timerfd_create, model_create },
	{ SYS_socket, model_create },
	{ SYS_getsockname, model_ask_socket },
	{ SYS_getpeername, model_ask_socket },
	{ SYS_getsockopt, model_ask_socket },
	{ SYS_lseek, model_seek },
	{ SYS_getdents64, model_entries },
	{ SYS_ftruncate, model_resize },
	{ SYS_fallocate, model_resize },
	{ SYS_setsockopt, model_succeed },
	{ SYS_flock, model_flock },
	{ SYS_fsync, model_succeed },
	{ SYS_fdatasync, model_succeed },
	{ SYS_sync, model_succeed },
	{ SYS_sync_file_range, model_succeed },
	{ SYS_fadvise64, model_succeed },
	{ SYS_fchmod, model_succeed },
	{ SYS_fchown, model_succeed },
	{ SYS_fchdir, model_succeed },
	{ 0 },
};
