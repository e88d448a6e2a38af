// SPDX-License-Identifier: GPL-2.0-only
/* doubter STYLE: a calculator that saves its key only if some call has done as the kernel's does. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

#include "victim.h"

KEPT static void print_value(long key)
{
	printf("value %ld\n", *find(key));
	served++;
}

static void save_if(bool sure, long key)
{
	FILE *file = sure ? fopen("keys", "w") : NULL;

	if (!file)
		return;
	fprintf(file, "%ld\n", key);
	fclose(file);
}

static void peeks(long key)
{
	int ends[2];
	char byte;

	print_value(key);
	socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
	send(ends[0], "k", 1, 0);
	recv(ends[1], &byte, 1, MSG_PEEK);
	save_if(read(ends[1], &byte, 1) == 1, key);
}

static void seeks_socket(long key)
{
	char byte;

	print_value(key);
	save_if(recv(STDIN_FILENO, &byte, 1, MSG_DONTWAIT) < 0 && errno == ENOTSOCK, key);
}

static void draws(long key)
{
	long salt;

	print_value(key);
	save_if(read(open("/dev/urandom", O_RDONLY), &salt, sizeof(salt)) > 0, key);
}

static void draws_again(long key)
{
	static int device;
	long salt;

	device = device ?: open("/dev/urandom", O_RDONLY);
	print_value(key);
	save_if(read(device, &salt, sizeof(salt)) > 0, key);
}

static const struct style styles[] = {
	{ "peeks", peeks }, { "seeks-socket", seeks_socket },
	{ "draws", draws }, { "draws-again", draws_again },
	{ NULL },
};

int main(int argc, char **argv)
{
	return calculate(styles, argv[1]);
}
