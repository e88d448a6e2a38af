// SPDX-License-Identifier: GPL-2.0-only
/* Faults inside bound ranges, and signals outside them. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

static struct reprieve_error seen;

static const struct reprieve_strategy *open_page(const struct reprieve_error *error, void *copy)
{
	size_t offset = (const char *)error->address - (const char *)error->object;

	if (copy)
		*(struct reprieve_error *)copy = *error;
	CHECK(!mprotect((char *)error->object + offset / PAGE * PAGE, PAGE,
			PROT_READ | PROT_WRITE));
	return &reprieve_continue;
}

static char *bind_pages(size_t count, reprieve_handler *handler, const void *args)
{
	char *map = map_inaccessible(count * PAGE);

	CHECK(!reprieve_bind_range(map, count * PAGE, "closed", handler, (void *)args));
	return map;
}

TEST(continue_runs_the_faulting_instruction_again)
{
	char *map = bind_pages(2, open_page, &seen);

	errno = EDOM;
	store_to(map + PAGE + 5);
	CHECK(errno == EDOM && map[PAGE + 5] == 1);
	CHECK(seen.object == map && seen.address == map + PAGE + 5 && seen.signo == SIGSEGV);
	CHECK_TEXT(seen.name, "closed");
}

TEST(a_bus_error_is_a_named_error)
{
	char *map = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);

	CHECK(!reprieve_bind_range(map, PAGE, "short", answer, (void *)&reprieve_terminate));
	CHECK(reprieve_try(store_to, map, &seen));
	CHECK(seen.signo == SIGBUS && seen.address == map);
}

TEST(an_illegal_instruction_belongs_to_the_range_of_its_code)
{
	CHECK(!reprieve_bind_range((void *)run_illegal_instruction, 256, "trap", answer,
				   (void *)&reprieve_terminate));
	CHECK(reprieve_try(run_illegal_instruction, NULL, &seen));
	CHECK(seen.signo == SIGILL);
}

static void mark_cleanup(const char *letter)
{
	mark(*letter);
}

static void store_with_a_cleanup(void *address)
{
	char letter __attribute__((cleanup(mark_cleanup), unused)) = 'c';

	store_to(address);
	mark('!');
}

TEST(terminate_from_a_fault_runs_cleanups_and_restores_the_threads_state)
{
	char *map = bind_pages(1, answer, &reprieve_terminate);
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	fesetround(FE_UPWARD);
	for (int i = 0; i < 3; i++)
		CHECK(reprieve_try(store_with_a_cleanup, map, NULL));
	CHECK_TEXT(trail, "ccc");
	CHECK(fegetround() == FE_UPWARD);
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	CHECK(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGSEGV));
}

TEST(a_call_into_a_closed_range_can_be_terminated)
{
	char *map = bind_pages(1, answer, &reprieve_terminate);

	for (int i = 0; i < 2; i++)
		CHECK(reprieve_try((void (*)(void *))map, NULL, &seen));
	CHECK(seen.address == map);
}

static const struct reprieve_strategy *touch_other(const struct reprieve_error *error, void *other)
{
	store_to(other);
	return open_page(error, NULL);
}

TEST(a_handler_can_fault_in_a_range_too)
{
	char *inner = bind_pages(1, open_page, NULL), *outer = bind_pages(1, touch_other, inner);

	store_to(outer);
	CHECK(*outer == 1 && *inner == 1);
}

static void *fault_in_own_ranges(void *unused)
{
	for (int i = 0; i < 100; i++) {
		char *map = bind_pages(2, open_page, NULL);

		store_to(map);
		store_to(map + PAGE);
		CHECK(!reprieve_unbind_range(map));
		munmap(map, 2 * PAGE);
	}
	return NULL;
}

TEST(ranges_come_and_go_while_other_threads_fault)
{
	run_threads(8, fault_in_own_ranges);
}

static char *page;
static atomic_int interruptions;

static void fault_in_signal_handler(int signo)
{
	mprotect(page, PAGE, PROT_NONE);
	store_to(page);
	interruptions++;
}

static void *interrupt_often(void *thread)
{
	for (int sent = 1; sent <= 500; sent++) {
		pthread_kill(*(pthread_t *)thread, SIGUSR1);
		while (interruptions < sent)
			usleep(50);
	}
	return NULL;
}

TEST(a_signal_handler_can_fault_whatever_it_interrupted)
{
	pthread_t self = pthread_self(), sender;

	SKIP_UNDER_TSAN("blocks faults in every signal handler");
	page = bind_pages(1, open_page, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = fault_in_signal_handler }, NULL);
	CHECK(!pthread_create(&sender, NULL, interrupt_often, &self));
	while (interruptions < 500) {
		bind_answer("fine", &reprieve_continue);
		raise_name("fine");
		CHECK(!reprieve_unbind(NULL, "fine"));
	}
	pthread_join(sender, NULL);
}

static void store_to_page(void)
{
	store_to(page);
	CHECK(seen.address == page);
}

TEST(a_child_keeps_the_ranges)
{
	NEEDS_THREADED_FORK();
	page = bind_pages(2, open_page, &seen);
	store_to(page + PAGE);
	run_child(store_to_page);
}

TEST(bad_ranges_are_refused)
{
	char *base = map_inaccessible(PAGE);

	CHECK(reprieve_bind_range(base, 0, "r", answer, NULL) == -EINVAL);
	CHECK(reprieve_bind_range(base, SIZE_MAX, "r", answer, NULL) == -EINVAL);
	CHECK(reprieve_bind_range(base, 1, "r", NULL, NULL) == -EINVAL);
	CHECK(reprieve_bind_range(base + 10, 10, "r", answer, NULL) == 0);
	CHECK(reprieve_bind_range(base + 19, 5, "r", answer, NULL) == -EEXIST);
	CHECK(reprieve_bind_range(base, 11, "r", answer, NULL) == -EEXIST);
	CHECK(reprieve_bind_range(base, 30, "r", answer, NULL) == -EEXIST);
	CHECK(reprieve_bind_range(base, 10, "r", answer, NULL) == 0);
	CHECK(reprieve_bind_range(base + 20, 10, "r", answer, NULL) == 0);
	CHECK(reprieve_unbind_range(base + 11) == -ENOENT);
	CHECK(reprieve_unbind_range(base + 10) == 0);
	CHECK(reprieve_unbind_range(base + 10) == -ENOENT);
}

TEST_DIES(a_fault_just_past_a_range_kills, SIGSEGV, "")
{
	char *map = map_inaccessible(PAGE);

	CHECK(!reprieve_bind_range(map, 100, "r", answer, (void *)&reprieve_terminate));
	CHECK(reprieve_try(store_to, map + 99, NULL));
	reprieve_try(store_to, map + 100, NULL);
}

TEST_DIES(a_signal_that_was_sent_kills, SIGBUS, "")
{
	CHECK(!reprieve_bind_range(NULL, SIZE_MAX, "r", answer, (void *)&reprieve_continue));
	raise(SIGBUS);
}

TEST_DIES(an_ignored_signal_stays_ignored_but_a_fault_kills, SIGSEGV, "survived")
{
	signal(SIGSEGV, SIG_IGN);
	bind_pages(1, open_page, NULL);
	raise(SIGSEGV);
	CHECK(write(STDERR_FILENO, "survived", 8) == 8);
	store_to(map_inaccessible(PAGE));
}

static void repair_page(int signo, siginfo_t *info, void *context)
{
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	CHECK(info->si_addr == page && sigismember(&mask, SIGUSR2));
	mprotect(page, PAGE, PROT_READ | PROT_WRITE);
	mark('p');
}

static void install(void (*handler)(int, siginfo_t *, void *), int flags, struct sigaction *old)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	sigaddset(&action.sa_mask, SIGUSR2);
	CHECK(!sigaction(SIGSEGV, &action, old));
}

static void fault_outside_ranges(void)
{
	page = map_inaccessible(PAGE);
	store_to(page);
}

TEST(other_faults_go_to_the_earlier_handler_which_gets_its_signal_back)
{
	struct sigaction now;
	char *map;

	install(repair_page, 0, NULL);
	map = bind_pages(1, open_page, NULL);
	store_to(map);
	fault_outside_ranges();
	fault_outside_ranges();
	CHECK_TEXT(trail, "pp");
	CHECK(!reprieve_unbind_range(map));
	sigaction(SIGSEGV, NULL, &now);
	CHECK(now.sa_sigaction == repair_page);
}

TEST_DIES(a_handler_for_one_signal_gets_one, SIGSEGV, "p")
{
	char *map;

	install(repair_page, SA_RESETHAND, NULL);
	map = bind_pages(2, open_page, NULL);
	store_to(map);
	fault_outside_ranges();
	store_to(map + PAGE);
	CHECK(write(STDERR_FILENO, trail, strlen(trail)) == 1);
	fault_outside_ranges();
}

static struct sigaction before_relay;

static void relay(int signo, siginfo_t *info, void *context)
{
	mark('r');
	before_relay.sa_sigaction(signo, info, context);
}

TEST(a_later_handler_can_pass_faults_to_the_library)
{
	char *map;

	install(repair_page, 0, NULL);
	map = bind_pages(1, open_page, NULL);
	install(relay, 0, &before_relay);
	CHECK(!reprieve_unbind_range(map));
	store_to(bind_pages(1, open_page, NULL));
	fault_outside_ranges();
	CHECK_TEXT(trail, "rrp");
}
