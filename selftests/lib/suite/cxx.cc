// SPDX-License-Identifier: GPL-2.0-only
/* The library from C++: destructors, catch blocks, and frames that expect no exception. */
#include <exception>
#include <stdexcept>

#include "harness.h"

struct Marker {
	char letter;

	~Marker()
	{
		mark(letter);
	}
};

template <typename Body> static int attempt(Body body, reprieve_error *error = nullptr)
{
	return reprieve_try([](void *arg) { (*static_cast<Body *>(arg))(); }, &body, error);
}

static void stop()
{
	bind_answer("stop", &reprieve_terminate);
	reprieve_raise(nullptr, "stop");
}

TEST(terminate_runs_destructors_and_passes_typed_catches)
{
	static const reprieve_retry once = REPRIEVE_RETRY(1, 0, 0);

	bind_answer("once", &once.strategy);
	CHECK(attempt([] {
		Marker outer{ 'o' };
		try {
			Marker inner{ 'i' };
			reprieve_raise(nullptr, "once");
		} catch (const std::exception &) {
			mark('!');
		}
	}));
	CHECK_TEXT(trail, "io");
}

OPAQUE static void rethrow_around(void (*body)())
{
	try {
		body();
	} catch (...) {
		mark('r');
		throw;
	}
}

TEST(a_catch_all_may_rethrow_a_terminate)
{
	CHECK(attempt([] { rethrow_around(stop); }));
	CHECK_TEXT(trail, "r");
	CHECK(std::uncaught_exceptions() == 0);
}

TEST_DIES(a_catch_all_that_swallows_a_terminate_aborts, SIGABRT, "*\"stop\"*swallowed*")
{
	attempt([] {
		try {
			stop();
		} catch (...) {
		}
	});
}

TEST(a_try_works_inside_a_catch_block)
{
	try {
		throw 7;
	} catch (int) {
		std::exception_ptr before = std::current_exception();

		CHECK(attempt([] { rethrow_around(stop); }));
		CHECK(std::current_exception() == before);
	}
	CHECK_TEXT(trail, "r");
}

TEST(terminate_ends_the_catch_block_that_it_leaves)
{
	CHECK(attempt([] {
		try {
			throw 7;
		} catch (int) {
			stop();
		}
	}));
	CHECK(!std::current_exception());
}

TEST(an_exception_passes_through_a_try_and_ends_it)
{
	CHECK(attempt([] {
		try {
			attempt([] { throw std::runtime_error("own"); });
		} catch (const std::runtime_error &) {
			mark('e');
		}
		stop();
	}));
	CHECK_TEXT(trail, "e");
}

static char *volatile nowhere;

/* Its table covers the call, and not the store before it. */
OPAQUE static void fault_between_calls()
{
	Marker skipped{ '!' };

	*static_cast<volatile char *>(nowhere) = 1;
	raise_name(nullptr);
}

static void (*volatile const may_throw)() = fault_between_calls;

OPAQUE static void around(char letter, void (*body)())
{
	Marker marker{ letter };

	body();
}

/* These are promised not to throw, as a destructor or strlen() is. */
OPAQUE static void promise(void (*body)()) noexcept
{
	reinterpret_cast<void (*)() noexcept>(body)();
	mark('!');
}

OPAQUE static void around_promise(void (*body)())
{
	Marker skipped{ '!' };

	promise(body);
	raise_name(nullptr);
}

TEST(a_crash_skips_a_frame_whose_table_does_not_cover_it)
{
	reprieve_error error;

	route_crashes(nullptr, 0);
	for (int i = 0; i < 2; i++)
		CHECK(attempt([] { around('a', may_throw); }, &error));
	CHECK_TEXT(trail, "aa");
	CHECK_TEXT(error.message, "it crashed");
}

#ifndef __clang__
OPAQUE __attribute__((optimize("non-call-exceptions"))) static void fault_expected()
{
	Marker marker{ 'f' };

	*static_cast<volatile char *>(nowhere) = 1;
}

TEST(a_crash_cleans_a_frame_whose_table_does_cover_it)
{
	route_crashes(nullptr, 0);
	CHECK(attempt([] { around('a', fault_expected); }));
	CHECK_TEXT(trail, "fa");
}
#endif

TEST(a_crash_runs_the_destructors_on_both_sides_of_skipped_frames)
{
	route_crashes(nullptr, 0);
	CHECK(attempt([] {
		around('c', [] {
			around_promise([] {
				around('b', [] { around_promise([] { around('a', may_throw); }); });
			});
		});
	}));
	CHECK_TEXT(trail, "abc");
}

TEST(a_fault_in_a_range_skips_such_frames_too)
{
	nowhere = map_inaccessible(PAGE);
	CHECK(!reprieve_bind_range(nowhere, PAGE, "closed", answer,
				   const_cast<reprieve_strategy *>(&reprieve_terminate)));
	CHECK(attempt([] { around('a', [] { around_promise(may_throw); }); }));
	CHECK_TEXT(trail, "a");
}

TEST(a_crash_enters_a_catch_all_that_rethrows)
{
	route_crashes(nullptr, 0);
	CHECK(attempt([] { rethrow_around(may_throw); }));
	CHECK_TEXT(trail, "r");
}

TEST_PRINTS(an_uncaught_exception_is_a_crash_that_leaves_no_trace, "*terminate called*")
{
	signal(SIGABRT, [](int) { reprieve_crashed("it aborted"); });
	for (int i = 0; i < 2; i++) {
		CHECK(attempt([] { around('a', [] { throw Marker{ 'x' }; }); }));
		CHECK(!std::current_exception() && std::uncaught_exceptions() == 0);
	}
	CHECK_TEXT(trail, "axax");
}
