// SPDX-License-Identifier: GPL-2.0-only
/*
 * crasher [siblings]: a server that crashes at each byte of its input, with an error path for a
 * recovery to take. All that it writes to standard output is a struct crasher_word.
 */
#include "crasher.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	CHURN_BYTES = 16384,
};

static int *volatile nowhere;
static volatile pid_t sibling;
static sem_t requests;

/* The kernel may have been told to fail its allocations. */
static void say(enum crasher_news news, int number)
{
	struct crasher_word word = { news, number };

	while (write(STDOUT_FILENO, &word, sizeof(word)) < 0 && errno == ENOMEM)
		;
}

__attribute__((noinline)) int look_up(char key, int *answer)
{
	if (!key)
		return -1;
	*answer = *nowhere;
	return 0;
}

static void *map_and_unmap(void *unused)
{
	munmap(mmap(NULL, CHURN_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), CHURN_BYTES);
	return NULL;
}

/* So that a thread is being born, or is at work, just as the main one faults. */
static void *churn(void *unused)
{
	for (pthread_t thread;;)
		if (!sem_wait(&requests) && !pthread_create(&thread, NULL, map_and_unmap, NULL))
			pthread_join(thread, NULL);
	return NULL;
}

static void end_thread(int signo)
{
	syscall(SYS_exit, 0); /* NOLINT(bugprone-signal-handler): it is only the instruction */
}

static void *sleep_on(void *unused)
{
	sibling = gettid();
	pause();
	exit(EXIT_FAILURE);
}

static void start_siblings(void)
{
	pthread_t thread;

	signal(CRASHER_END_THREAD, end_thread);
	if (pthread_create(&thread, NULL, sleep_on, NULL) ||
	    pthread_create(&thread, NULL, churn, NULL))
		exit(EXIT_FAILURE);
	while (!sibling)
		usleep(100);
}

int main(int argc, char **argv)
{
	int answer, status = EXIT_SUCCESS;
	char key;

	sem_init(&requests, 0, 0);
	if (argc > 1)
		start_siblings();
	say(CRASHER_READY, sibling);
	for (int count = 1; read(STDIN_FILENO, &key, 1) == 1; count++) {
		sem_post(&requests);
		say(CRASHER_CRASHING, count);
		if (look_up(key, &answer) < 0) {
			fputs("crasher: the request failed\n", stderr);
			say(CRASHER_FAILED, count);
			status = CRASHER_STATUS;
		} else {
			say(CRASHER_ANSWERED, answer);
		}
	}
	return status;
}
