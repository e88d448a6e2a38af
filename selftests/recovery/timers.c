// SPDX-License-Identifier: GPL-2.0-only
/*
 * timers SOCKET waits|ticks [CLOCK]: a server of "get KEY" and "add KEY" that goes by the clock.
 * A while after a change, it sends its total to the client that has said "follow". With a CLOCK,
 * which is timerfd or a function that tells the time, it saves the total then too.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "listener.h"

enum {
	TICK_MS = 50,
	SAVE_AFTER_MS = 2000,
};

static struct pollfd polled[8];
static nfds_t known = 2; /* the listener and the timer come first */
static const char *clock_name = "clock_gettime";
static long total, save_at;
static int journal = -1, replica = -1;

static long now_ms(void)
{
	struct timespec fine;
	struct timeval day;

	if (!strcmp(clock_name, "time"))
		return time(NULL) * 1000;
	if (!strcmp(clock_name, "gettimeofday") && !gettimeofday(&day, NULL))
		return day.tv_sec * 1000 + day.tv_usec / 1000;
	clock_gettime(CLOCK_MONOTONIC, &fine);
	return fine.tv_sec * 1000 + fine.tv_nsec / 1000000;
}

KEPT static void get(int fd, long key)
{
	dprintf(fd, "value %ld\n", *find(key));
}

KEPT static void add(int fd, long key)
{
	total++;
	total += *find(key);
	if (!strcmp(clock_name, "timerfd"))
		timerfd_settime(polled[1].fd, 0, &(struct itimerspec){ .it_value.tv_sec = 1 },
				NULL);
	else
		save_at = now_ms() + SAVE_AFTER_MS;
	dprintf(fd, "value %ld\n", total);
}

KEPT static void follow(int fd, long key)
{
	replica = fd;
	dprintf(fd, "value following\n");
}

KEPT static void serve(struct pollfd *client)
{
	char request[16];

	if (read(client->fd, request, sizeof(request)) > 4) {
		(*request == 'a' ? add :
		 *request == 'f' ? follow :
				   get)(client->fd, request[4] - '0');
	} else {
		close(client->fd);
		client->fd = -1;
	}
	served++;
}

KEPT static void serve_all(int patience)
{
	poll(polled, known, patience);
	if (polled[1].revents && read(polled[1].fd, &(uint64_t){ 0 }, sizeof(uint64_t)) > 0)
		save_at = 1;
	for (nfds_t i = 2; i < known; i++)
		if (polled[i].revents)
			serve(&polled[i]);
	if (polled->revents)
		polled[known++] = (struct pollfd){ accept(polled->fd, NULL, NULL), POLLIN };
}

int main(int argc, char **argv)
{
	int ticks = !strcmp(argv[2], "ticks");

	*polled = (struct pollfd){ listen_at(argv[1]), POLLIN };
	polled[1] = (struct pollfd){ timerfd_create(CLOCK_MONOTONIC, 0), POLLIN };
	if (argc > 3) {
		clock_name = argv[3];
		journal = open("journal", O_WRONLY | O_CREAT | O_APPEND, 0600);
	}
	dprintf(STDOUT_FILENO, "ready\n");
	for (long tick_at = 0;;) {
		if (!ticks) {
			serve_all(TICK_MS);
		} else if (now_ms() < tick_at) {
			usleep(TICK_MS * 1000);
		} else {
			serve_all(0);
			tick_at = now_ms() + TICK_MS;
		}
		if (save_at && now_ms() >= save_at) {
			dprintf(journal, "total %ld\n", total);
			dprintf(replica, "total %ld\n", total);
			save_at = 0;
		}
	}
}
