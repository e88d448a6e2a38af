// SPDX-License-Identifier: GPL-2.0-only
/* The pool's size, and what happens when threads run out. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <unistd.h>

#include "harness.h"

enum {
	CROWD = 1000,
	LEVELS = 100,
};

/* By name, because a sanitizer has threads too. */
static int pool_size(void)
{
	glob_t names;
	int count = 0;

	CHECK(!glob("/proc/self/task/*/comm", 0, NULL, &names));
	for (size_t i = 0; i < names.gl_pathc; i++) {
		int fd = open(names.gl_pathv[i], O_RDONLY);
		char name[10] = "";

		if (fd < 0)
			continue;
		count += read(fd, name, sizeof(name) - 1) > 0 && !strcmp(name, "reprieve-");
		close(fd);
	}
	globfree(&names);
	return count;
}

static pthread_barrier_t together;

static const struct reprieve_strategy *meet(const struct reprieve_error *error, void *args)
{
	pthread_barrier_wait(&together);
	return &reprieve_continue;
}

static void *raise_meet(void *unused)
{
	raise_name("meet");
	return NULL;
}

/* No handler returns until all have begun. */
static void raise_at_once(int count)
{
	pthread_barrier_init(&together, NULL, count);
	CHECK(!reprieve_bind(NULL, "meet", meet, NULL));
	run_threads(count, raise_meet);
	pthread_barrier_destroy(&together);
}

TEST(a_thousand_threads_raise_at_once)
{
	raise_at_once(CROWD);
}

TEST(the_pool_shrinks_to_its_load_and_to_nothing_and_grows_again)
{
	raise_at_once(20);
	bind_answer("fine", &reprieve_continue);
	while (pool_size() > 2) {
		raise_name("fine");
		usleep(1000);
	}
	while (pool_size() > 0)
		usleep(10000);
	raise_at_once(3);
}

TEST(binding_a_name_starts_no_thread)
{
	bind_answer("fine", &reprieve_continue);
	usleep(100000);
	CHECK(pool_size() == 0);
}

TEST(a_bound_range_keeps_one_thread_until_it_is_unbound)
{
	char *map = map_inaccessible(PAGE);

	CHECK(!reprieve_bind_range(map, PAGE, "fault", answer, (void *)&reprieve_terminate));
	CHECK(reprieve_try(store_to, map, NULL));
	while (pool_size() > 1)
		usleep(10000);
	usleep(100000);
	CHECK(pool_size() == 1);
	CHECK(reprieve_try(store_to, map, NULL));
	CHECK(!reprieve_unbind_range(map));
	while (pool_size() > 0)
		usleep(10000);
}

/* Each level's Terminate lands in the try of the handler above it. */
static const struct reprieve_strategy *descend(const struct reprieve_error *error, void *depth)
{
	if (++*(int *)depth < LEVELS)
		CHECK(reprieve_try(raise_name, "deeper", NULL));
	return &reprieve_terminate;
}

TEST(handlers_nest_a_hundred_deep)
{
	int depth = 0;

	CHECK(!reprieve_bind(NULL, "deeper", descend, &depth));
	CHECK(reprieve_try(raise_name, "deeper", NULL));
	CHECK(depth == LEVELS);
}

static const struct reprieve_strategy *raise_args(const struct reprieve_error *error, void *name)
{
	raise_name(name);
	return &reprieve_continue;
}

TEST_DIES(a_raisers_try_does_not_cover_its_handler, SIGABRT, "*\"inner\"*outside any*")
{
	bind_answer("inner", &reprieve_terminate);
	CHECK(!reprieve_bind(NULL, "outer", raise_args, "inner"));
	reprieve_try(raise_name, "outer", NULL);
}

static const struct reprieve_strategy *check_mask(const struct reprieve_error *error, void *args)
{
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	CHECK(sigismember(&mask, SIGTERM) && !sigismember(&mask, SIGSEGV));
	return &reprieve_continue;
}

TEST(the_pool_leaves_the_programs_signals_to_the_program)
{
	sigset_t mask;

	CHECK(!reprieve_bind(NULL, "mask", check_mask, NULL));
	raise_name("mask");
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	CHECK(!sigismember(&mask, SIGTERM));
}

static const struct reprieve_strategy *quit(const struct reprieve_error *error, void *args)
{
	pthread_exit(NULL);
}

TEST_DIES(a_handler_that_ends_its_thread_aborts, SIGABRT, "*\"quit\"*without an answer*")
{
	CHECK(!reprieve_bind(NULL, "quit", quit, NULL));
	raise_name("quit");
}

/* By asking for stacks that cannot be had: root is exempt from the limit on tasks. */
static void forbid_threads(void)
{
	pthread_attr_t huge;

	pthread_attr_init(&huge);
	CHECK(!pthread_attr_setstacksize(&huge, 1UL << 60));
	CHECK(!pthread_setattr_default_np(&huge));
}

TEST_DIES(with_no_thread_to_be_had_a_raise_aborts, SIGABRT, "*\"fine\"*no thread can be made*")
{
	forbid_threads();
	CHECK(reprieve_bind_range(trail, 1, "fault", answer, NULL) == -EAGAIN);
	CHECK(reprieve_unbind_range(trail) == -ENOENT);
	bind_answer("fine", &reprieve_continue);
	raise_name("fine");
}

static const struct reprieve_strategy *starve(const struct reprieve_error *error, void *args)
{
	forbid_threads();
	return raise_args(error, "inner");
}

TEST_DIES(a_nested_raise_that_can_get_no_thread_aborts, SIGABRT, "*\"inner\"*no thread can*")
{
	bind_answer("inner", &reprieve_continue);
	CHECK(!reprieve_bind(NULL, "outer", starve, NULL));
	raise_name("outer");
}

static const struct reprieve_strategy *hog(const struct reprieve_error *error, void *args)
{
	forbid_threads();
	pthread_barrier_wait(&together);
	usleep(1500000); /* longer than the library waits when nothing can help */
	mark('h');
	return &reprieve_continue;
}

static void *raise_hog(void *unused)
{
	raise_name("hog");
	return NULL;
}

TEST(short_of_threads_a_raise_waits_for_a_running_handler)
{
	pthread_t raiser;

	pthread_barrier_init(&together, NULL, 2);
	bind_answer("fine", &reprieve_continue);
	CHECK(!reprieve_bind(NULL, "hog", hog, NULL));
	CHECK(!pthread_create(&raiser, NULL, raise_hog, NULL));
	pthread_barrier_wait(&together);
	raise_name("fine");
	CHECK_TEXT(trail, "h");
	pthread_join(raiser, NULL);
}
