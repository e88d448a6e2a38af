// SPDX-License-Identifier: GPL-2.0-only
/* delegate polls|locks|asks: a calculator that starts a thread to read each line, and so waits for it. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "victim.h"

enum {
	STARTING,
	READING,
	READ,
	ENDED
};

static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
static atomic_int state;
static long key;

static void *read_key(void *unused)
{
	pthread_mutex_lock(&reading);
	state = READING;
	state = ask(&key) ? READ : ENDED;
	pthread_mutex_unlock(&reading);
	return NULL;
}

static int await_key(int polls)
{
	pthread_t reader;

	state = STARTING;
	pthread_create(&reader, NULL, read_key, NULL);
	while (state < (polls ? READ : READING))
		usleep(1000);
	pthread_mutex_lock(&reading);
	pthread_mutex_unlock(&reading);
	pthread_join(reader, NULL);
	return state == READ;
}

KEPT static void print_value(void)
{
	printf("value %ld\n", *find(key));
	served++;
}

/* No answer satisfies it, though to read its code it returns. */
KEPT static void confirm(const char *question)
{
	do
		fprintf(stderr, "%s?\n", question);
	while (await_key(0));
}

KEPT static long get_value(void)
{
	if (key > 1000)
		confirm("is the key that large");
	return *find(key);
}

int main(int argc, char **argv)
{
	while (await_key(!strcmp(argv[1], "polls")))
		if (!served && !strcmp(argv[1], "asks"))
			printf("value %ld\n", get_value());
		else if (!served)
			print_value();
	return 0;
}
