// SPDX-License-Identifier: GPL-2.0-only
/* Binding and unbinding, alone and against raises and fork(). */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

TEST(bad_bindings_are_refused)
{
	char name[REPRIEVE_NAME_SIZE + 1] = "";

	memset(name, 'n', REPRIEVE_NAME_SIZE);
	CHECK(reprieve_bind(NULL, name, answer, NULL) == -ENAMETOOLONG);
	CHECK(reprieve_bind(NULL, name + 1, answer, NULL) == 0);
	CHECK(reprieve_unbind(NULL, name) == -ENOENT);
	CHECK(reprieve_bind(NULL, NULL, answer, NULL) == -EINVAL);
	CHECK(reprieve_bind(NULL, "", answer, NULL) == -EINVAL);
	CHECK(reprieve_bind(NULL, "name", NULL, NULL) == -EINVAL);
	CHECK(reprieve_unbind(NULL, NULL) == -ENOENT);
}

static long last_args;

static const struct reprieve_strategy *note_args(const struct reprieve_error *error, void *args)
{
	last_args = (long)args;
	return &reprieve_continue;
}

TEST(random_binds_unbinds_and_raises_agree_with_a_model)
{
	static const char *const names[] = { "a", "A", "ab", "b" };
	static long model[64][4];
	unsigned int seed = 7;

	for (long step = 1; step < 10000; step++) {
		int object = rand_r(&seed) % 64, name = rand_r(&seed) % 4, what = rand_r(&seed) % 3;
		long *bound = &model[object][name];

		if (what == 0) {
			CHECK(!reprieve_bind(model[object], names[name], note_args, (void *)step));
			*bound = step;
		} else if (what == 1) {
			CHECK(reprieve_unbind(model[object], names[name]) ==
			      (*bound ? 0 : -ENOENT));
			*bound = 0;
		} else if (*bound) {
			reprieve_raise(model[object], names[name]);
			CHECK(last_args == *bound);
		}
	}
}

static const struct reprieve_strategy *unbind_self(const struct reprieve_error *error, void *args)
{
	if (error->attempt == 1)
		CHECK(!reprieve_unbind(error->object, error->name));
	return error->attempt == 1 ? &reprieve_rethrow : &reprieve_continue;
}

TEST(a_handler_can_unbind_itself)
{
	CHECK(!reprieve_bind(NULL, "once", unbind_self, NULL));
	raise_name("once");
	CHECK(reprieve_unbind(NULL, "once") == -ENOENT);
}

static sem_t entered, released;

static const struct reprieve_strategy *linger(const struct reprieve_error *error, void *args)
{
	sem_post(&entered);
	sem_wait(&released);
	usleep(50000);
	mark('h');
	return &reprieve_continue;
}

static void *raise_slow(void *unused)
{
	raise_name("slow");
	return NULL;
}

static pthread_t start_slow_handler(void)
{
	pthread_t raiser;

	sem_init(&entered, 0, 0);
	sem_init(&released, 0, 0);
	CHECK(!reprieve_bind(NULL, "slow", linger, NULL));
	CHECK(!pthread_create(&raiser, NULL, raise_slow, NULL));
	sem_wait(&entered);
	return raiser;
}

TEST(unbind_waits_for_a_handler_even_if_it_was_replaced)
{
	pthread_t raiser = start_slow_handler();

	bind_answer("slow", &reprieve_continue);
	raise_name("slow");
	sem_post(&released);
	CHECK(!reprieve_unbind(NULL, "slow"));
	CHECK_TEXT(trail, "h");
	pthread_join(raiser, NULL);
}

TEST(a_raiser_is_not_cancelled_under_its_handler)
{
	pthread_t raiser = start_slow_handler();

	CHECK(!pthread_cancel(raiser));
	sem_post(&released);
	pthread_join(raiser, NULL);
	CHECK_TEXT(trail, "h");
}

static atomic_int handled;

static const struct reprieve_strategy *count_odd(const struct reprieve_error *error, void *args)
{
	CHECK((long)args % 2 == 1);
	handled++;
	return &reprieve_continue;
}

static const struct reprieve_strategy *count_even(const struct reprieve_error *error, void *args)
{
	CHECK((long)args % 2 == 0);
	handled++;
	return &reprieve_continue;
}

static void *churn(void *index)
{
	for (long i = 0; i < 1000; i++) {
		CHECK(!reprieve_bind(NULL, "shared", i % 2 ? count_odd : count_even, (void *)i));
		CHECK(!reprieve_bind(index, "own", count_even, NULL));
		raise_name("shared");
		reprieve_raise(index, "own");
		CHECK(!reprieve_unbind(index, "own"));
	}
	return NULL;
}

TEST(binding_and_unbinding_are_safe_while_others_raise)
{
	run_threads(8, churn);
	CHECK(handled == 8 * 1000 * 2);
}

static void raise_and_unbind(void)
{
	raise_name("fine");
	CHECK(!reprieve_unbind(NULL, "slow"));
}

TEST(a_child_keeps_the_bindings_and_forgets_the_raises_in_progress)
{
	pthread_t raiser;

	NEEDS_THREADED_FORK();
	raiser = start_slow_handler();
	bind_answer("fine", &reprieve_continue);
	raise_name("fine");
	run_child(raise_and_unbind);
	raise_name("fine");
	sem_post(&released);
	pthread_join(raiser, NULL);
}

static void churn_briefly(void)
{
	bind_answer("child", &reprieve_terminate);
	CHECK(reprieve_try(raise_name, "child", NULL));
	CHECK(!reprieve_unbind(NULL, "shared"));
}

static void *fork_or_churn(void *index)
{
	if (index)
		return churn(index);
	for (int i = 0; i < 50; i++)
		run_child(churn_briefly);
	return NULL;
}

TEST(fork_is_safe_while_others_bind_and_raise)
{
	NEEDS_THREADED_FORK();
	CHECK(!reprieve_bind(NULL, "shared", count_even, NULL));
	run_threads(4, fork_or_churn);
}

static const struct reprieve_strategy *fork_here(const struct reprieve_error *error, void *args)
{
	run_child(raise_and_unbind);
	return &reprieve_continue;
}

TEST(a_handler_can_fork)
{
	NEEDS_THREADED_FORK();
	bind_answer("fine", &reprieve_continue);
	CHECK(!reprieve_bind(NULL, "slow", fork_here, NULL));
	raise_name("slow");
}
