/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's side of policy/control.h. Anybody may connect, so it never waits for a client. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include <poll.h>

/* The listening socket, and then the clients. */
enum {
	SERVER_FDS = 1 + 16
};

/* Fails with a negative errno. */
int server_open(struct pollfd fds[SERVER_FDS]);
/* Call it after poll(). */
void server_serve(struct pollfd fds[SERVER_FDS]);
void server_close(void);

#endif
