// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies of the task's descriptors. pidfd_getfd() is refused by Docker's default seccomp profile,
 * and fails once a process's first thread has exited. A courier then sends them: a clone that has
 * its own table, so that its socket is not seen, and the task's memory, so that it costs little.
 */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "backend/ptrace/frozen.h"
#include "process/tracee.h"

/* All that the courier's sendmsg() reads. */
struct parcel {
	struct msghdr message;
	struct sockaddr_un to;
	_Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
};

static int courier_hire(struct frozen *frozen)
{
	struct courier *courier = &frozen->courier;
	struct sockaddr_un unnamed = { AF_UNIX };
	int error = clone_make(frozen, CLONE_VM, &courier->clone, &courier->task);

	if (error)
		return error;
	courier->outbox = INJECT(&courier->task, SYS_socket, AF_UNIX, SOCK_DGRAM);
	/* The kernel picks an abstract name, so no file system need be writable. */
	courier->inbox = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (setsockopt(courier->inbox, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) ||
	    bind(courier->inbox, (struct sockaddr *)&unnamed, sizeof(unnamed.sun_family)))
		return -errno;
	return 0;
}

static int courier_send(struct courier *courier, int fd, uint64_t scratch)
{
	struct parcel parcel = { .message.msg_namelen = sizeof(parcel.to) };
	struct cmsghdr *rights = (struct cmsghdr *)parcel.rights;

	if (getsockname(courier->inbox, (struct sockaddr *)&parcel.to, &parcel.message.msg_namelen))
		return -errno;
	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	parcel.message.msg_name = (void *)(scratch + offsetof(struct parcel, to));
	parcel.message.msg_control = (void *)(scratch + offsetof(struct parcel, rights));
	parcel.message.msg_controllen = sizeof(parcel.rights);
	if (tracee_write(courier->task.tid, scratch, &parcel, sizeof(parcel)) != sizeof(parcel))
		return -EFAULT;
	return INJECT(&courier->task, SYS_sendmsg, courier->outbox, scratch, MSG_DONTWAIT);
}

/* Anyone may write to an abstract name, so what the courier did not send is dropped. */
static int courier_receive(const struct courier *courier)
{
	for (;;) {
		/* One descriptor fits, and the kernel closes any beyond. */
		_Alignas(struct cmsghdr) char
			control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
		struct msghdr message = { .msg_control = control,
					  .msg_controllen = sizeof(control) };
		struct ucred sender = { 0 };
		int fd = -EMFILE;

		if (recvmsg(courier->inbox, &message, MSG_CMSG_CLOEXEC) < 0)
			return -errno;
		for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
		     part = CMSG_NXTHDR(&message, part)) {
			if (part->cmsg_type == SCM_RIGHTS)
				memcpy(&fd, CMSG_DATA(part), sizeof(fd));
			else if (part->cmsg_type == SCM_CREDENTIALS)
				memcpy(&sender, CMSG_DATA(part), sizeof(sender));
		}
		if (sender.pid == courier->clone.pid)
			return fd;
		if (fd >= 0)
			close(fd);
	}
}

static int courier_fetch(struct frozen *frozen, int fd)
{
	struct courier *courier = &frozen->courier;
	int error = courier->clone.pid ? 0 : courier_hire(frozen);
	long scratch;

	if (error || courier->outbox < 0)
		return error ?: courier->outbox;
	if (fd == courier->outbox)
		return -EBADF;
	/* The page is in the task too, so it is gone again before anything else can see it. */
	scratch = INJECT(&courier->task, SYS_mmap, 0, ARCH_PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (scratch < 0)
		return scratch;
	error = courier_send(courier, fd, scratch);
	INJECT(&courier->task, SYS_munmap, scratch, ARCH_PAGE);
	return error ?: courier_receive(courier);
}

int borrow_descriptor(struct incident *in, int fd)
{
	struct frozen *frozen = frozen_of(in);
	char link[PROC_PATH_MAX], name[32], first;

	if (frozen->pidfd < 0 && !frozen->courier.clone.pid)
		frozen->pidfd = pidfd_open(frozen->status.pid, 0);
	if (frozen->pidfd >= 0) {
		int copy = pidfd_getfd(frozen->pidfd, fd, 0);

		if (copy >= 0)
			return copy;
	}
	/* Its EBADF proves nothing: that is also what a leader that has exited gives. */
	snprintf(name, sizeof(name), "fd/%d", fd);
	if (readlink(proc_path(link, frozen->task.tid, name), &first, 1) < 0 && errno == ENOENT)
		return -EBADF;
	return courier_fetch(frozen, fd);
}

void borrow_end(struct frozen *frozen)
{
	if (frozen->pidfd >= 0)
		close(frozen->pidfd);
	frozen->pidfd = -1;
	if (frozen->courier.clone.pid)
		close(frozen->courier.inbox);
	clone_kill(frozen, &frozen->courier.clone);
}
