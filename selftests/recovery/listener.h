/* SPDX-License-Identifier: GPL-2.0-only */
/* For victims that serve. */
#ifndef RECOVERY_LISTENER_H
#define RECOVERY_LISTENER_H

#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "victim.h"

static int listen_at(const char *path)
{
	struct sockaddr_un address = { AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 8))
		exit(1);
	signal(SIGPIPE, SIG_IGN);
	return listener;
}

#endif
