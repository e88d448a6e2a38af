// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "base/value.h"
#include "policy/budget.h"
#include "policy/rules.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct settings resolve(const char *text, const char *cgroup, const char *program)
{
	static struct subject subject;
	char error[RULES_MAX_ERROR];
	struct rules rules = { 0 };
	struct settings settings;

	snprintf(subject.cgroup, sizeof(subject.cgroup), "%s", cgroup);
	snprintf(subject.program, sizeof(subject.program), "%s", program);
	if (rules_parse(&rules, "test", text, strlen(text), error))
		fail_msg("%s", error);
	rules_resolve(&rules, &subject, &settings, NULL);
	rules_free(&rules);
	return settings;
}

static void the_most_specific_rule_wins_in_any_order(void **state)
{
	static const char *const ladder[] = {
		"system",
		"cgroup /",
		"unit system.slice",
		"cgroup /system.slice/*",
		"unit web*",
		"unit web-front",
		"cgroup /*/*/docker-*",
		"container 0123456789ab",
		"program /usr/bin/*",
		"program /usr/bin/nginx",
	};

	for (size_t low = 0; low < ARRAY_SIZE(ladder); low++) {
		for (size_t high = low + 1; high < ARRAY_SIZE(ladder); high++) {
			char text[256];

			snprintf(text, sizeof(text), "[%s]\nsteps=2\n[%s]\nsteps=1\nframes=7",
				 ladder[high], ladder[low]);
			struct settings got =
				resolve(text, "/system.slice/web-front.service/docker-" ID ".scope",
					"/usr/bin/nginx");

			assert_int_equal(got.engine.steps, 2);
			assert_int_equal(got.engine.frames, 7);
		}
	}
}

static void a_rule_covers_nothing_that_only_looks_like_its_target(void **state)
{
	static const char *const cases[][3] = {
		{ "unit db", "/user.slice/user@1.service/app.slice/db.service", "/x" },
		{ "unit db", "/system.slice/db.service2", "/x" },
		{ "cgroup /web", "/website", "/x" },
		{ "cgroup /*/b", "/a/x/b", "/x" },
		{ "container 0123456789ab", "/docker/0123456789ab", "/x" },
		{ "program /usr/*", "/", "/usr/bin/x" },
		{ "program /a[*]", "/", "/ab" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char text[128];

		snprintf(text, sizeof(text), "[%s]\nmode=recover", cases[i][0]);
		assert_int_equal(resolve(text, cases[i][1], cases[i][2]).engine.mode, MODE_OBSERVE);
	}
}

static void no_single_typing_error_protects_a_bystander(void **state)
{
	static const char good[] =
		"[unit a.service]\nmode = recover\n[program /bin/b]\nmode = recover\n";
	static const struct subject bystander = { .cgroup = "/system.slice/c.service",
						  .program = "/bin/c2" };
	/* The empty one deletes. A comment mark, or a wildcard, says something else on purpose. */
	static const char *const slips[] = { "", " ", "\n", "[", "]", "=", "x", "/", "\"", "." };

	for (size_t at = 0; at < strlen(good); at++) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(slips); i++) {
			char text[sizeof(good) + 1], error[RULES_MAX_ERROR];
			struct rules rules = { 0 };
			struct settings settings;

			snprintf(text, sizeof(text), "%.*s%s%s", (int)at, good, slips[i / 2],
				 good + at + i % 2);
			if (!rules_parse(&rules, "test", text, strlen(text), error)) {
				rules_resolve(&rules, &bystander, &settings, NULL);
				assert_int_equal(settings.engine.mode, MODE_OBSERVE);
			}
			rules_free(&rules);
		}
	}
}

static void values_mean_what_they_say(void **state)
{
	struct settings got =
		resolve("Deadline = 1.5 S\nbudget = 3 / 10min\nfaults = Default,WILD\n"
			"cores = off\nhandler = bus null : /bin/a 'b #c' # d\n"
			"handler = null:\nprocess-budget = unlimited",
			"/", "/x");
	char error[VALUE_MAX_ERROR];
	struct words words;

	assert_int_equal(got.engine.deadline_ms, 1500);
	assert_int_equal(got.budget, 3);
	assert_int_equal(got.budget_period_ms, 600000);
	assert_int_equal(got.process_budget, BUDGET_UNLIMITED);
	assert_int_equal(got.engine.faults, FAULTS_DEFAULT | BIT(FAULT_WILD));
	assert_false(got.cores);
	assert_string_equal(got.handlers[FAULT_NULL], "");
	assert_int_equal(value_words(got.handlers[FAULT_BUS], &words, error), 0);
	assert_string_equal(words.argv[1], "b #c");
	assert_null(words.argv[2]);
}

static bool claim(struct budget *budget, const struct subject *subject, uint64_t now_ms)
{
	static const struct settings settings = SETTINGS_DEFAULTS;
	char reason[BUDGET_MAX_REASON];

	return budget_claim(budget, subject, &settings, now_ms, reason);
}

/* Against a plain count of the grants in the last minute. */
static void a_budget_is_ten_in_any_minute_across_processes(void **state)
{
	static struct subject subject = { .cgroup = "/a", .program = "/b" };
	static uint64_t granted[2000];
	struct budget budget = { 0 };
	unsigned int seed = 1, count = 0;
	uint64_t now_ms = 0;

	for (size_t i = 0; i < ARRAY_SIZE(granted); i++) {
		bool room;

		now_ms += rand_r(&seed) % 8000;
		room = count < 10 || granted[count - 10] + 60000 <= now_ms;
		subject.pid = i + 1;
		assert_int_equal(claim(&budget, &subject, now_ms), room);
		if (room && rand_r(&seed) % 4)
			granted[count++] = now_ms;
		else if (room)
			budget_refund(&budget, &subject);
	}
	budget_free(&budget);
}

static void a_process_has_a_hundred_in_its_life(void **state)
{
	static struct subject subject = { .pid = 1, .cgroup = "/a", .program = "/b" };
	struct budget budget = { 0 };

	for (uint64_t i = 0; i <= 100; i++)
		assert_int_equal(claim(&budget, &subject, i * 60000), i < 100);
	subject.start++;
	assert_true(claim(&budget, &subject, 101 * 60000));
	budget_free(&budget);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_most_specific_rule_wins_in_any_order),
		cmocka_unit_test(a_rule_covers_nothing_that_only_looks_like_its_target),
		cmocka_unit_test(no_single_typing_error_protects_a_bystander),
		cmocka_unit_test(values_mean_what_they_say),
		cmocka_unit_test(a_budget_is_ten_in_any_minute_across_processes),
		cmocka_unit_test(a_process_has_a_hundred_in_its_life),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
