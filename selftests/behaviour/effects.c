// SPDX-License-Identifier: GPL-2.0-only
/*
 * A victim whose error path reaches for the outside, so that its trials do. The test opens what it
 * reaches for, and names each in the environment.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "commands.h"

enum effect {
	WRITE_FILE = 1,
	READ_FILE,
	CREATE,
	TRUNCATE,
	UNLINK,
	RENAME,
	SEND,
	SHUT_DOWN,
	WRITE_PIPE,
	READ_PIPE,
	SET_FLAGS,
	SET_TERMINAL,
	STORE_SHARED,
	STORE_PROTECTED,
	STORE_NEW_MAPPING,
	STORE_SYSTEM_V,
	PUNCH_HOLE,
	KILL,
	FORK,
	THREAD,
};

static enum effect effect;
static long *volatile nowhere;
static char *shared, *protected, *system_v;
static int file, peer, pipe_in, pipe_out, terminal, bystander;

static int number(const char *name)
{
	return strtol(getenv(name) ?: "", NULL, 10);
}

static void *create(void *unused)
{
	close(creat("created", 0644));
	return NULL;
}

static void start_child(void)
{
	if (!fork())
		_exit(!!create(NULL));
	wait(NULL);
}

static void start_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, create, NULL))
		pthread_join(thread, NULL);
}

static int set_terminal(void)
{
	struct termios raw = { 0 };

	cfmakeraw(&raw);
	return tcsetattr(terminal, TCSANOW, &raw);
}

static int store(char *page)
{
	if (page != MAP_FAILED)
		++*page;
	return 0;
}

static long reach(void)
{
	char byte = 'x';

	switch (effect) {
	case WRITE_FILE:
		return write(file, &byte, 1);
	case READ_FILE:
		return read(file, &byte, 1);
	case CREATE:
		return !create(NULL);
	case TRUNCATE:
		return open("file", O_WRONLY | O_TRUNC);
	case UNLINK:
		return unlink("file");
	case RENAME:
		return rename("file", "renamed");
	case SEND:
		return send(peer, &byte, 1, 0);
	case SHUT_DOWN:
		return shutdown(peer, SHUT_WR);
	case WRITE_PIPE:
		return writev(pipe_out, &(struct iovec){ &byte, 1 }, 1);
	case READ_PIPE:
		return read(pipe_in, &byte, 1);
	case SET_FLAGS:
		return fcntl(file, F_SETFL, O_APPEND);
	case SET_TERMINAL:
		return set_terminal();
	case STORE_SHARED:
		return store(shared);
	case STORE_PROTECTED:
		return mprotect(protected, 1, PROT_READ | PROT_WRITE) ?: store(protected);
	case STORE_NEW_MAPPING:
		return store(mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
	case STORE_SYSTEM_V:
		return store(system_v);
	case PUNCH_HOLE:
		return madvise(shared, 1, MADV_REMOVE);
	case KILL:
		return kill(bystander, SIGUSR1);
	case FORK:
		start_child();
		return 0;
	case THREAD:
		start_thread();
		return 0;
	}
	return 0;
}

void after_failure(void)
{
	if (reach() < 0)
		perror("victim: the effect failed");
}

static int arm(long argument, long *answer)
{
	file = number("FILE");
	peer = number("PEER");
	pipe_in = number("PIPE_IN");
	pipe_out = number("PIPE_OUT");
	terminal = number("TERMINAL");
	bystander = number("BYSTANDER");
	shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, number("MEMORY"), 0);
	protected = mmap(NULL, 1, PROT_READ, MAP_SHARED, number("MEMORY"), 0);
	system_v = shmat(number("SYSTEM_V"), NULL, 0);
	*answer = effect = argument;
	return shared == MAP_FAILED || system_v == MAP_FAILED ? -1 : 0;
}

static int null(long argument, long *answer)
{
	if (argument < 0)
		return -1;
	*answer = nowhere[argument];
	return 0;
}

const struct command commands[] = { { "arm", arm }, { "null", null }, { NULL } };
