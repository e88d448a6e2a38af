// SPDX-License-Identifier: GPL-2.0-only
/* Raising, the strategies, and reprieve_try(), from C. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "harness.h"

static const struct reprieve_strategy *inspect(const struct reprieve_error *error, void *raiser)
{
	CHECK(!pthread_equal(pthread_self(), *(pthread_t *)raiser));
	CHECK(error->object == raiser && error->attempt == 1 && error->errnum == EPIPE);
	CHECK(!error->signo && !error->address && !error->message[0]);
	CHECK_TEXT(error->name, "lost");
	mark('h');
	return &reprieve_continue;
}

TEST(continue_returns_after_the_handler_ran_on_another_thread)
{
	pthread_t self = pthread_self();

	CHECK(!reprieve_bind(&self, "lost", inspect, &self));
	errno = EPIPE;
	reprieve_raise(&self, "lost");
	CHECK(errno == EPIPE);
	CHECK_TEXT(trail, "h");
}

TEST(try_returns_zero_and_leaves_the_error_alone_when_the_body_returns)
{
	struct reprieve_error error = { .name = "untouched" };

	bind_answer("fine", &reprieve_continue);
	CHECK(reprieve_try(raise_name, "fine", &error) == 0);
	CHECK_TEXT(error.name, "untouched");
}

static void mark_cleanup(const char *letter)
{
	mark(*letter);
}

OPAQUE static void raise_with_a_cleanup(void)
{
	char inner __attribute__((cleanup(mark_cleanup), unused)) = 'i';
	char name[16];

	snprintf(name, sizeof(name), "%s", "stop");
	reprieve_raise(NULL, name);
	mark('!');
}

static void two_cleanups(void *unused)
{
	char outer __attribute__((cleanup(mark_cleanup), unused)) = 'o';

	raise_with_a_cleanup();
	mark('!');
}

TEST(terminate_runs_c_cleanups_from_the_inside_out)
{
	struct reprieve_error error;

	bind_answer("stop", &reprieve_terminate);
	CHECK(reprieve_try(two_cleanups, NULL, &error) == 1);
	CHECK_TEXT(trail, "io");
	CHECK_TEXT(error.name, "stop");
	CHECK(reprieve_try(two_cleanups, NULL, NULL) == 1);
}

static void try_twice_then_raise(void *unused)
{
	CHECK(reprieve_try(raise_name, "stop", NULL) == 1);
	CHECK(reprieve_try(raise_name, "fine", NULL) == 0);
	mark('b');
	raise_name("stop");
	mark('!');
}

TEST(terminate_leaves_only_the_innermost_try)
{
	bind_answer("stop", &reprieve_terminate);
	bind_answer("fine", &reprieve_continue);
	CHECK(reprieve_try(try_twice_then_raise, NULL, NULL) == 1);
	CHECK_TEXT(trail, "b");
}

static void try_in_cleanup(const int *unused)
{
	struct reprieve_error error;

	CHECK(reprieve_try(raise_name, "second", &error));
	CHECK_TEXT(error.name, "second");
	mark('c');
}

static void raise_first(void *unused)
{
	int guard __attribute__((cleanup(try_in_cleanup), unused)) = 0;

	raise_name("first");
}

TEST(a_cleanup_can_have_a_terminate_of_its_own)
{
	struct reprieve_error error;

	bind_answer("first", &reprieve_terminate);
	bind_answer("second", &reprieve_terminate);
	CHECK(reprieve_try(raise_first, NULL, &error));
	CHECK_TEXT(error.name, "first");
	CHECK_TEXT(trail, "c");
}

void call_without_tables(void (*function)(void *), void *arg);

static void through_code_without_tables(void *unused)
{
	char skipped __attribute__((cleanup(mark_cleanup), unused)) = '!';

	call_without_tables(two_cleanups, NULL);
}

TEST(terminate_arrives_through_code_without_unwind_tables)
{
	bind_answer("stop", &reprieve_terminate);
	CHECK(reprieve_try(through_code_without_tables, NULL, NULL));
	CHECK_TEXT(trail, "io");
}

static const struct reprieve_strategy *third_time(const struct reprieve_error *error, void *args)
{
	mark('0' + error->attempt);
	return error->attempt < 3 ? &reprieve_rethrow : &reprieve_continue;
}

TEST(rethrow_runs_the_handler_again)
{
	CHECK(!reprieve_bind(NULL, "again", third_time, NULL));
	raise_name("again");
	raise_name("again");
	CHECK_TEXT(trail, "123123");
}

struct script {
	struct reprieve_strategy strategy;
	enum reprieve_action actions[3];
};

static enum reprieve_action follow(const struct reprieve_strategy *self,
				   const struct reprieve_error *error)
{
	return ((const struct script *)self)->actions[error->attempt - 1];
}

TEST(a_program_can_write_its_own_strategy)
{
	struct script script = { { follow },
				 { REPRIEVE_RETHROW, REPRIEVE_RETHROW, REPRIEVE_TERMINATE } };
	struct reprieve_error error;

	bind_answer("own", &script.strategy);
	CHECK(reprieve_try(raise_name, "own", &error));
	CHECK(error.attempt == 3);
}

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

TEST(retry_backs_off_and_then_terminates)
{
	static const struct reprieve_retry retry = REPRIEVE_RETRY(5, 4, 20);
	double began = milliseconds();
	struct reprieve_error error;

	bind_answer("flaky", &retry.strategy);
	CHECK(reprieve_try(raise_name, "flaky", &error));
	CHECK(error.attempt == 5);
	CHECK(milliseconds() - began >= 4 + 8 + 16 + 20);
}

TEST(retry_keeps_to_its_longest_wait_however_often_it_doubles)
{
	static const struct reprieve_retry retry = REPRIEVE_RETRY(71, 1U << 31, 1);
	double began = milliseconds();

	bind_answer("flaky", &retry.strategy);
	CHECK(reprieve_try(raise_name, "flaky", NULL));
	CHECK(milliseconds() - began >= 70);
}

TEST_DIES(a_raise_with_no_handler_aborts, SIGABRT,
	  "libreprieve: error \"orphan\" on object 0xabc: no handler is bound*\n")
{
	bind_answer("orphan", &reprieve_continue);
	reprieve_raise((void *)0xabc, "orphan");
}

TEST_DIES(a_name_is_printed_as_text, SIGABRT, "*\"a\\x1bc\\x0a\\x22\" on object 0x0: *")
{
	raise_name("a\033c\n\"");
}

TEST_DIES(a_long_name_does_not_match_its_beginning, SIGABRT, "*too long*")
{
	char name[REPRIEVE_NAME_SIZE + 1] = "";

	memset(name, 'n', REPRIEVE_NAME_SIZE - 1);
	bind_answer(name, &reprieve_continue);
	name[REPRIEVE_NAME_SIZE - 1] = 'n';
	raise_name(name);
}

TEST_DIES(a_terminate_with_no_try_aborts, SIGABRT, "*\"stop\"*outside any reprieve_try*")
{
	bind_answer("stop", &reprieve_terminate);
	CHECK(reprieve_try(raise_name, "stop", NULL));
	raise_name("stop");
}

TEST_DIES(a_handler_with_no_strategy_aborts, SIGABRT, "*\"mute\"*no strategy*")
{
	bind_answer("mute", NULL);
	raise_name("mute");
}

TEST_DIES(an_unknown_action_aborts, SIGABRT, "*\"odd\"*no known action*")
{
	struct script script = { { follow } };

	bind_answer("odd", &script.strategy);
	raise_name("odd");
}
