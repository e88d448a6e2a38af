// SPDX-License-Identifier: GPL-2.0-only
#include "policy/control.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/places.h"

int control_address(struct sockaddr_un *address)
{
	const char *path = PLACE(PLACE_CONTROL);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof(address->sun_path))
		return -ENAMETOOLONG;
	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

int control_ask(const char *request, unsigned int patience_ms, json_object **reply)
{
	const struct timeval patience = { patience_ms / 1000, patience_ms % 1000 * 1000 };
	static char text[CONTROL_MAX_REPLY + 1];
	struct sockaddr_un address;
	int err = control_address(&address), fd;
	ssize_t size = -1;

	*reply = NULL;
	if (err)
		return err;
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (!connect(fd, &address, sizeof(address)) &&
	    send(fd, request, strlen(request), MSG_NOSIGNAL) >= 0)
		size = recv(fd, text, CONTROL_MAX_REPLY, 0);
	err = errno == ENOENT ? -ECONNREFUSED : errno == EAGAIN ? -ETIMEDOUT : -errno;
	close(fd);
	if (size < 0)
		return err;
	text[size] = '\0';
	*reply = json_tokener_parse(text);
	return *reply ? 0 : -EBADMSG;
}
