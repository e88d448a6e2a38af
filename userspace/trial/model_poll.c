// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing new comes from outside, and all can be written to. So a program gets to send what it
 * has queued, to hear from its own threads and to see a hang-up; then it waits.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "trial/sandbox.h"

enum {
	MAX_POLLED = 4096,
	MAX_EVENTS = 64,
	ALWAYS = POLLHUP | POLLERR,
};

/* What one call finds of the descriptors that it is given. */
struct poller {
	struct sandbox *sandbox;
	struct wait wait;
	unsigned int clients;
};

static unsigned int poll_one(struct poller *poller, int fd, unsigned int wanted)
{
	struct files *files = &poller->sandbox->files;
	struct file *file = files_get(files, fd);
	unsigned int events;

	if (!file)
		return 0;
	events = file_events(file);
	if (wanted & POLLIN && file_is_input(files, fd, file)) {
		poller->wait.kind = WAIT_INPUT;
		poller->wait.input = file;
		if (!file->input.size)
			events &= ~POLLIN;
	}
	if (file->kind == DESCRIPTOR_ACCEPTED)
		poller->wait.client = poller->clients++ ? 0 : file_alias(file) + 1;
	if (file->kind == DESCRIPTOR_LISTENER)
		poller->clients += 2, poller->wait.client = 0;
	poller->wait.sockets += wanted & POLLIN && (file->kind == DESCRIPTOR_ACCEPTED ||
						    file->kind == DESCRIPTOR_LISTENER);
	return events & (wanted | ALWAYS);
}

static long conclude(struct poller *poller, long ready, long timeout_ms)
{
	struct sandbox *sandbox = poller->sandbox;

	if (timeout_ms == TIMEOUT_INVALID)
		return -EINVAL;
	if (ready || (!timeout_ms && !strand_only_polls(sandbox)))
		return ready;
	poller->wait.timeout_ms = timeout_ms;
	if (poller->wait.kind != WAIT_INPUT)
		poller->wait.kind = WAIT_EVENT;
	return strand_block(sandbox, poller->wait);
}

static long model_poll(struct sandbox *sandbox, const struct system_call *call)
{
	long timeout = call->number == SYS_POLL_MS ?
			       (int)call->args[2] :
			       sandbox_timeout(sandbox, call->args[2], 1000000);
	size_t count = MIN((uint32_t)call->args[1], MAX_POLLED);
	struct poller poller = { sandbox };
	struct pollfd fds[MAX_POLLED];
	long ready = 0;

	if (!count && timeout >= 0)
		return strand_block(sandbox, (struct wait){ WAIT_SLEEP, timeout });
	if (!instance_read(&sandbox->instance, call->args[0], fds, count * sizeof(*fds)))
		return -EFAULT;
	for (size_t i = 0; i < count; i++) {
		fds[i].revents = poll_one(&poller, fds[i].fd, fds[i].events);
		ready += !!fds[i].revents;
	}
	return sandbox_put(sandbox, call->args[0], fds, count * sizeof(*fds)) ?:
		       conclude(&poller, ready, timeout);
}

static long model_select(struct sandbox *sandbox, const struct system_call *call)
{
	static const unsigned int wanted[] = { POLLIN, POLLOUT, POLLPRI };
	long timeout = sandbox_timeout(sandbox, call->args[4],
				       call->number == SYS_SELECT_TIMEVAL ? 1000 : 1000000);
	int count = MIN((uint32_t)call->args[0], FD_SETSIZE);
	size_t size = howmany(count, NFDBITS) * sizeof(long);
	struct poller poller = { sandbox };
	fd_set sets[ARRAY_SIZE(wanted)] = { 0 };
	long ready = 0;

	if (!count && timeout >= 0)
		return strand_block(sandbox, (struct wait){ WAIT_SLEEP, timeout });
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (call->args[1 + i] &&
		    !instance_read(&sandbox->instance, call->args[1 + i], &sets[i], size))
			return -EFAULT;
		for (int fd = 0; fd < count; fd++) {
			if (FD_ISSET(fd, &sets[i]) && poll_one(&poller, fd, wanted[i]) & wanted[i])
				ready++;
			else
				FD_CLR(fd, &sets[i]);
		}
	}
	/* A call that blocks is asked again, and needs its sets as they were. */
	for (size_t i = 0; i < ARRAY_SIZE(sets) && (ready || !timeout); i++)
		if (call->args[1 + i])
			sandbox_put(sandbox, call->args[1 + i], &sets[i], size);
	return conclude(&poller, ready, timeout);
}

static struct watch *add_watch(struct sandbox *sandbox, struct file *epoll, int fd)
{
	struct watch *watch = program_alloc(&sandbox->context->program, sizeof(*watch));

	*watch = (struct watch){ epoll->watches, .entry.fd = fd };
	epoll->watches = watch;
	return watch;
}

static struct watch *find_watch(struct watch *watch, int fd)
{
	while (watch && watch->entry.fd != fd)
		watch = watch->next;
	return watch;
}

/* Of those from before the fault, only the ones that the trial has touched can have an event. */
static void load_watches(struct sandbox *sandbox, struct file *epoll)
{
	struct files *files = &sandbox->files;
	const struct epoll_entry *entries = NULL;
	size_t count = epoll->origin ? descriptors_epoll(&sandbox->context->descriptors,
							 epoll->origin, &entries) :
				       0;

	for (size_t i = 0; i < count; i++) {
		sandbox->outcome->hears_once |= !!(entries[i].events & (EPOLLET | EPOLLONESHOT));
		if ((!entries[i].fd || table_get(&files->by_origin, entries[i].fd) ||
		     entries[i].events & EPOLLOUT) &&
		    !find_watch(epoll->watches, entries[i].fd)) {
			struct watch *watch = add_watch(sandbox, epoll, entries[i].fd);

			watch->entry = entries[i];
			watch->reported = 1;
		}
	}
}

static long model_epoll_ctl(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *epoll = files_get(&sandbox->files, call->args[0]);
	struct epoll_event event = { 0 };
	int fd = call->args[2];
	struct watch *watch;

	if (!epoll)
		return -EBADF;
	watch = find_watch(epoll->watches, fd) ?: add_watch(sandbox, epoll, fd);
	watch->deleted = call->args[1] == EPOLL_CTL_DEL;
	if (!watch->deleted &&
	    !instance_read(&sandbox->instance, call->args[3], &event, sizeof(event)))
		return -EFAULT;
	watch->entry = (struct epoll_entry){ fd, event.events, event.data.u64 };
	watch->reported = 0;
	return 0;
}

static unsigned int fire(struct poller *poller, struct watch *watch)
{
	uint64_t changes = poller->sandbox->files.changes;
	unsigned int events, wanted = watch->entry.events;

	if (watch->deleted)
		return 0;
	events = poll_one(poller, watch->entry.fd, wanted & 0xffff);
	if (wanted & EPOLLET && watch->reported &&
	    (watch->reported > changes || !(events & POLLIN)))
		return 0;
	if (events) {
		watch->reported = changes + 1;
		watch->deleted = wanted & EPOLLONESHOT;
	}
	return events;
}

static long model_epoll_wait(struct sandbox *sandbox, const struct system_call *call)
{
	long timeout = call->number == SYS_epoll_pwait ?
			       (int)call->args[3] :
			       sandbox_timeout(sandbox, call->args[3], 1000000);
	struct file *epoll = files_get(&sandbox->files, call->args[0]);
	long ready = 0, room = MIN((int)call->args[2], MAX_EVENTS);
	struct epoll_event events[MAX_EVENTS];
	struct poller poller = { sandbox };

	if (!epoll)
		return -EBADF;
	load_watches(sandbox, epoll);
	for (struct watch *watch = epoll->watches; watch && ready < room; watch = watch->next) {
		events[ready].events = fire(&poller, watch);
		events[ready].data.u64 = watch->entry.data;
		ready += !!events[ready].events;
	}
	/* Only some of its descriptors have been looked at. */
	poller.wait.client = poller.wait.sockets = 0;
	return sandbox_put(sandbox, call->args[1], events, ready * sizeof(*events)) ?:
		       conclude(&poller, ready, timeout);
}

const struct model poll_models[] = {
	{ SYS_POLL_MS, model_poll },
	{ SYS_ppoll, model_poll },
	{ SYS_SELECT_TIMEVAL, model_select },
	{ SYS_pselect6, model_select },
	{ SYS_epoll_ctl, model_epoll_ctl },
	{ SYS_epoll_pwait, model_epoll_wait },
	{ SYS_epoll_pwait2, model_epoll_wait },
	{ 0 },
};
