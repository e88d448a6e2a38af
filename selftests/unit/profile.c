// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "strategy/profile.h"

static char error[PROFILE_MAX_ERROR];

static int parse(struct profile *profile, const char *text)
{
	memset(profile, 0, sizeof(*profile));
	return profile_parse(profile, text, strlen(text), error);
}

static void every_kind_of_argument_is_read(void **state)
{
	struct profile profile;
	const struct term *args = profile.ways[0].calls[1].args;

	assert_int_equal(
		parse(&profile,
		      "symbol = key\n[way]\ncall = first\n"
		      "call = second -1 &a *b $state $1 \"say '$message'\"\nthen = fails\n"),
		0);
	assert_int_equal(args[0].number, -1);
	assert_int_equal(args[1].kind, TERM_ADDRESS);
	assert_string_equal(args[2].symbol, "b");
	assert_int_equal(args[3].kind, TERM_STATE);
	assert_int_equal(args[4].kind, TERM_RESULT);
	assert_int_equal(args[4].number, 0);
	assert_string_equal(profile.ways[0].before, "say '");
	assert_int_equal(profile.ways[0].then, THEN_FAILS);
}

static void a_file_means_the_same_however_it_was_saved(void **state)
{
	struct profile clean, saved;

	assert_int_equal(
		parse(&clean, "symbol = Key\nrollback = yes\n[way]\ncall = Raise $message\n"), 0);
	assert_int_equal(parse(&saved,
			       "\xef\xbb\xbf\r\n  SYMBOL=Key \r\n\tRollBack = YES # why\r\n\r\n"
			       "[ Way ]\r\nCall =  Raise\t$MESSAGE"),
			 0);
	assert_memory_equal(&clean, &saved, sizeof(clean));
}

static void a_mistake_is_named_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "symbol = k\ncall = f\n", "2: call belongs in a [way]" },
		{ "symbol = k\n[way]\ncall = f $1\n",
		  "3: $1 is not the result of an earlier call" },
		{ "symbol = k\n[way]\ncall = f 1 2 3 4 5 6 7\n",
		  "3: a call has at most 6 arguments" },
		{ "symbol = k\n[way]\ncall = f text\n", "3: \"text\" is no number" },
		{ "symbol = k\n[way]\n", "way 1 has no call" },
		{ "[way]\ncall = f\n", "no symbol names the runtime" },
		{ "symbol = k\ncritical =\n", "2: critical names no symbol" },
		{ "symbal = k\n", "symbol" },
	};
	struct profile profile;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_not_equal(parse(&profile, cases[i][0]), 0);
		if (!strstr(error, cases[i][1]))
			fail_msg("\"%s\" lacks \"%s\"", error, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_argument_is_read),
		cmocka_unit_test(a_file_means_the_same_however_it_was_saved),
		cmocka_unit_test(a_mistake_is_named_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
