// SPDX-License-Identifier: GPL-2.0-only
/* reprieve_crashed(), called from a real signal handler. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "harness.h"

TEST(a_crash_becomes_a_named_error_time_after_time)
{
	struct reprieve_error error;

	route_crashes(NULL, 0);
	for (int i = 0; i < 3; i++) {
		CHECK(reprieve_try(store_to, NULL, &error) == 1);
		CHECK_TEXT(error.name, REPRIEVE_CRASH);
		CHECK_TEXT(error.message, "it crashed");
	}
}

TEST_DIES(a_crash_with_no_try_aborts_silently, SIGABRT, "")
{
	reprieve_crashed("unheard");
}

static void crash_with(void *message)
{
	reprieve_crashed(message);
}

TEST(a_message_may_be_long_or_missing)
{
	struct reprieve_error error;
	char message[1000] = "";

	memset(message, 'm', sizeof(message) - 1);
	CHECK(reprieve_try(crash_with, message, &error));
	CHECK(strlen(error.message) == REPRIEVE_MESSAGE_SIZE - 1);
	CHECK(reprieve_try(crash_with, NULL, &error));
	CHECK_TEXT(error.message, "");
}

static void crash_again(const int *unused)
{
	mark('c');
	store_to(NULL);
}

static void crash_then_crash_in_cleanup(void *unused)
{
	int guard __attribute__((cleanup(crash_again), unused)) = 0;

	store_to(NULL);
}

TEST(a_crash_in_a_cleanup_still_arrives)
{
	route_crashes(NULL, 0);
	CHECK(reprieve_try(crash_then_crash_in_cleanup, NULL, NULL));
	CHECK_TEXT(trail, "c");
}

enum {
	STACK = 16 * PAGE,
};

static long entered, cleaned;
static char *spare_stack;

static void count_cleanup(const long *depth)
{
	cleaned++;
}

OPAQUE static void recurse(void *unused)
{
	long depth __attribute__((cleanup(count_cleanup))) = ++entered;

	if (depth)
		recurse(NULL);
}

static void *overflow(void *unused)
{
	route_crashes(spare_stack, STACK);
	for (int i = 0; i < 2; i++) {
		entered = cleaned = 0;
		CHECK(reprieve_try(recurse, NULL, NULL));
		CHECK(cleaned < entered && cleaned > entered * 9 / 10);
	}
	/* The separate stack alone is no reason to skip a cleanup. */
	CHECK(reprieve_try(crash_then_crash_in_cleanup, NULL, NULL));
	CHECK_TEXT(trail, "c");
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	return NULL;
}

/* The thread's stack lies between two spare ones, with a guard below it. */
static void overflow_thread(size_t spare_offset)
{
	char *map = map_inaccessible(3 * STACK + PAGE);
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!mprotect(map, STACK, PROT_READ | PROT_WRITE));
	CHECK(!mprotect(map + STACK + PAGE, 2 * STACK, PROT_READ | PROT_WRITE));
	spare_stack = map + spare_offset;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, map + STACK + PAGE, STACK);
	CHECK(!pthread_create(&thread, &attributes, overflow, NULL));
	pthread_join(thread, NULL);
}

TEST(an_overflow_is_left_from_a_stack_below)
{
	overflow_thread(0);
}

TEST(an_overflow_is_left_from_a_stack_above)
{
	overflow_thread(2 * STACK + PAGE);
}

TEST(an_overflow_of_the_main_stack_is_left)
{
	static char stack[STACK];
	struct rlimit limit;

	getrlimit(RLIMIT_STACK, &limit);
	limit.rlim_cur = STACK;
	CHECK(!setrlimit(RLIMIT_STACK, &limit));
	spare_stack = stack;
	overflow(NULL);
}

static const struct reprieve_strategy *interrupt(const struct reprieve_error *error, void *raiser)
{
	pthread_kill(*(pthread_t *)raiser, SIGUSR1);
	pause();
	return &reprieve_continue;
}

static void interrupt_a_raise(void (*handler)(int))
{
	pthread_t self = pthread_self();

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	bind_answer("stop", &reprieve_terminate);
	CHECK(!reprieve_bind(NULL, "outer", interrupt, &self));
	reprieve_try(raise_name, "outer", NULL);
}

static void crash_now(int signo)
{
	reprieve_crashed("under a handler");
}

static void terminate_now(int signo)
{
	CHECK(reprieve_try(raise_name, "stop", NULL));
	raise_name("stop");
}

TEST_DIES(a_crash_does_not_take_the_stack_from_under_a_handler, SIGABRT, "")
{
	interrupt_a_raise(crash_now);
}

TEST_DIES(nor_does_a_signal_handlers_terminate, SIGABRT, "*\"stop\"*interrupted a call*")
{
	interrupt_a_raise(terminate_now);
}
