// SPDX-License-Identifier: GPL-2.0-only
/* rounds SOCKET STYLE: a server of "get KEY", in whose loop no return leaves a request out. */
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "listener.h"

enum {
	GO_ON = 7,
};

static int epoll, patience;

KEPT static void set_up(int listener)
{
	epoll = epoll_create1(0);
	epoll_ctl(epoll, EPOLL_CTL_ADD, listener,
		  &(struct epoll_event){ EPOLLIN, { .fd = listener } });
	patience = -1;
}

KEPT static void send_and_rest(int fd, long value)
{
	dprintf(fd, "value %ld\n", value);
	patience = -1;
}

/* It looks up in the loop's own frame. If it @hurries, it does not sleep until it has answered. */
KEPT static void flat_loop(int listener, uint32_t events, int hurries)
{
	struct epoll_event event;

	fflush(stdout);
	set_up(listener);
	for (int ready; (ready = epoll_wait(epoll, &event, 1, patience)) >= 0;) {
		int fd = event.data.fd;
		char request[16];

		if (!ready)
			continue;
		if (fd == listener) {
			event = (struct epoll_event){ events, { .fd = accept(fd, NULL, NULL) } };
			epoll_ctl(epoll, EPOLL_CTL_ADD, event.data.fd, &event);
		} else if (read(fd, request, sizeof(request)) > 4) {
			patience = hurries ? 0 : -1;
			send_and_rest(fd, *find(request[4] - '0'));
		} else {
			close(fd);
		}
	}
}

/* One round of flat_loop(), with as many events as there are. */
KEPT static void take_events(int listener, uint32_t wanted)
{
	struct epoll_event events[8];

	for (int i = epoll_wait(epoll, events, 8, -1); i-- > 0;) {
		int fd = events[i].data.fd;
		char request[16];

		if (fd == listener) {
			events[i] =
				(struct epoll_event){ wanted, { .fd = accept(fd, NULL, NULL) } };
			epoll_ctl(epoll, EPOLL_CTL_ADD, events[i].data.fd, &events[i]);
		} else if (read(fd, request, sizeof(request)) > 4) {
			dprintf(fd, "value %ld\n", *find(request[4] - '0'));
		} else {
			close(fd);
		}
	}
}

static struct pollfd polled[8];
static nfds_t known = 1, listed;

KEPT static void list_sockets(void)
{
	listed = known;
}

/* Returns a client that has something to say, or 0. */
KEPT static int await_listed(void)
{
	int ready = 0;

	poll(polled, listed, -1);
	listed = 0;
	for (nfds_t i = 1; i < known; i++)
		if (polled[i].revents == POLLIN)
			ready = polled[i].fd;
		else if (polled[i].revents)
			polled[i].fd = -1;
	if (polled->revents)
		polled[known++] = (struct pollfd){ accept(polled->fd, NULL, NULL), POLLIN };
	return ready;
}

/* As flat_loop(), but each wait is only for the sockets that have been listed since the last. */
KEPT static void listing_loop(int listener)
{
	char request[16];

	*polled = (struct pollfd){ listener, POLLIN };
	for (int fd; list_sockets(), (fd = await_listed()) >= 0;)
		if (fd && read(fd, request, sizeof(request)) > 4)
			dprintf(fd, "value %ld\n", *find(request[4] - '0'));
}

KEPT static int answer(int fd, long key)
{
	return dprintf(fd, "value %ld\n", *find(key)) > 0 ? served + GO_ON : served;
}

/* It goes on for one value only, which no trial returns. */
KEPT static void strict_loop(int fd)
{
	char request[16];

	while (read(fd, request, sizeof(request)) > 4 && answer(fd, request[4] - '0') == GO_ON)
		continue;
}

static void *converse(void *fd)
{
	strict_loop((long)fd);
	poll(&(struct pollfd){ (long)fd }, 1, -1);
	return NULL;
}

int main(int argc, char **argv)
{
	int listener = listen_at(argv[1]);
	pthread_t thread;

	dprintf(STDOUT_FILENO, "ready\n");
	if (strstr(argv[2], "batches"))
		for (set_up(listener);;)
			take_events(listener,
				    strstr(argv[2], "edges") ? EPOLLIN | EPOLLET : EPOLLIN);
	if (!strcmp(argv[2], "lists"))
		listing_loop(listener);
	if (strcmp(argv[2], "strict"))
		flat_loop(listener, strcmp(argv[2], "edges") ? EPOLLIN : EPOLLIN | EPOLLET,
			  !strcmp(argv[2], "hurries"));
	/* What a flat loop returns to waits too. */
	for (;;)
		pthread_create(&thread, NULL, converse, (void *)(long)accept(listener, NULL, NULL));
}
