// SPDX-License-Identifier: GPL-2.0-only
/* The handlers, bodies and scaffolding that many tests use. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

char trail[64];

void mark(char letter)
{
	size_t length = strlen(trail);

	CHECK(length + 1 < sizeof(trail));
	trail[length] = letter;
}

const struct reprieve_strategy *answer(const struct reprieve_error *error, void *strategy)
{
	return strategy;
}

void bind_answer(const char *name, const struct reprieve_strategy *strategy)
{
	CHECK(!reprieve_bind(NULL, name, answer, (void *)strategy));
}

void raise_name(void *name)
{
	reprieve_raise(NULL, name);
}

void store_to(void *address)
{
	*(volatile char *)address = 1;
}

char *map_inaccessible(size_t size)
{
	char *map = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(map != MAP_FAILED);
	return map;
}

void run_threads(int count, void *(*body)(void *))
{
	pthread_t *threads = calloc(count, sizeof(*threads));

	CHECK(threads);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, body, (void *)i));
	for (int i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	free(threads);
}

void run_child(void (*body)(void))
{
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	if (!child) {
		alarm(60);
		body();
		_exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child);
	CHECK(status == 0);
}

static void on_crash(int signo)
{
	char message[] = "it crashed";

	reprieve_crashed(message);
}

void route_crashes(void *stack, size_t size)
{
	struct sigaction action = { .sa_handler = on_crash, .sa_flags = stack ? SA_ONSTACK : 0 };

	if (stack)
		CHECK(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = size }, NULL));
	CHECK(!sigaction(SIGSEGV, &action, NULL));
}
