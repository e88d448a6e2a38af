// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * reconnect PORT: copies a stream from a server on this machine, however often the line drops.
 * This is the example in Goldberg and Shefi's "Error Recovery Using Threads".
 *
 * The client sends the offset that it wants on a line, and the server sends from there. A null
 * byte ends the stream. The code that reads knows nothing about reconnecting.
 */
#include <errno.h>
#include <netinet/in.h>
#include <reprieve.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct stream {
	int fd;
	unsigned short port;
	size_t offset;
};

static const struct reprieve_strategy *reconnect(const struct reprieve_error *error, void *args)
{
	static const struct reprieve_retry retry = REPRIEVE_RETRY(5, 20, 1000);
	struct stream *stream = args;
	struct sockaddr_in server = {
		.sin_family = AF_INET,
		.sin_port = htons(stream->port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};

	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(stream->fd, (struct sockaddr *)&server, sizeof(server)) ||
	    dprintf(stream->fd, "%zu\n", stream->offset) < 0)
		return &retry.strategy;
	return &reprieve_continue;
}

static size_t stream_read(struct stream *stream, char *buffer, size_t size)
{
	ssize_t count;

	while ((count = read(stream->fd, buffer, size)) <= 0)
		reprieve_raise(stream, "disconnected");
	stream->offset += count;
	return count;
}

static void copy(void *stream)
{
	for (;;) {
		char buffer[4096];
		size_t count = stream_read(stream, buffer, sizeof(buffer));
		int ended = !buffer[count - 1];

		fwrite(buffer, 1, count - ended, stdout);
		if (ended)
			return;
	}
}

int main(int argc, char **argv)
{
	struct stream stream = { .fd = -1 };
	struct reprieve_error error;

	if (argc != 2 || sscanf(argv[1], "%hu", &stream.port) != 1) {
		fprintf(stderr, "usage: reconnect PORT\n");
		return 2;
	}
	errno = -reprieve_bind(&stream, "disconnected", reconnect, &stream);
	if (errno) {
		perror("reprieve_bind");
		return 1;
	}
	if (reprieve_try(copy, &stream, &error)) {
		fprintf(stderr, "%s after %zu bytes; gave up after %u attempts\n", error.name,
			stream.offset, error.attempt);
		return 1;
	}
	return fflush(stdout) || ferror(stdout);
}
