// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "ranking/grade.h"
#include "ranking/paper.h"
#include "trial/output.h"

#define MESSAGE "reprieve: null pointer access"
#define TEXT_OF(literal) (&(struct text){ sizeof(literal) - 1, literal })

static const struct paper_limits published = { .steps = 100, .frames = 1 };

static void the_papers_rule_makes_every_published_choice(void **state)
{
	FILE *table = fopen("selftests/unit/ares-table4.tsv", "r");
	struct paper_result best, row;
	unsigned int bugs = 0, rows = 0;
	char line[200];

	assert_non_null(table);
	while (fgets(line, sizeof(line), table)) {
		char *rest = line, *name;

		if (!strtoul(strsep(&rest, "\t"), NULL, 10))
			continue;
		name = strsep(&rest, "\t");
		row.ending = strchr("NTUC", *rest) - &"NTUC"[0];
		row.discarded = strtoul(rest + 1, &rest, 10);
		row.steps = strtoul(rest, &rest, 10);
		row.completed = strtoul(rest, &rest, 10);
		/* The choice may be an early return that has no row of its own. */
		if (!rows++ || paper_compare(&row, &best, &published) < 0)
			best = row;
		if (strcmp(name, "final"))
			continue;
		assert_int_equal(best.ending, row.ending);
		assert_int_equal(best.discarded, row.discarded);
		assert_int_equal(best.steps, row.steps);
		rows = 0;
		bugs++;
	}
	fclose(table);
	assert_int_equal(bugs, 43);
}

static struct paper_result any_result(unsigned int *seed)
{
	return (struct paper_result){ rand_r(seed) % 4, rand_r(seed) % 3, 99 + rand_r(seed) % 4,
				      rand_r(seed) % 3 };
}

static void the_papers_rule_is_an_order(void **state)
{
	unsigned int seed = 1;

	for (int i = 0; i < 100000; i++) {
		struct paper_result a = any_result(&seed), b = any_result(&seed),
				    c = any_result(&seed);

		assert_int_equal(paper_compare(&a, &b, &published),
				 -paper_compare(&b, &a, &published));
		if (paper_compare(&a, &b, &published) <= 0 &&
		    paper_compare(&b, &c, &published) <= 0)
			assert_true(paper_compare(&a, &c, &published) <= 0);
	}
}

static void a_prompt_is_silence(void **state)
{
	assert_true(output_is_silent(TEXT_OF(""), TEXT_OF(""), NULL));
	assert_true(output_is_silent(TEXT_OF("\r\n\033[1;32m>\033[0m "), TEXT_OF("> "), NULL));
	assert_true(output_is_silent(TEXT_OF("In[10]: "), TEXT_OF("In[9]: "), NULL));
	assert_true(output_is_silent(TEXT_OF("> \n> > "), TEXT_OF("> > > "), NULL));
	assert_true(output_is_silent(TEXT_OF("Error: " MESSAGE "\n> "), TEXT_OF("> "), MESSAGE));
}

static void a_value_is_no_silence(void **state)
{
	assert_false(output_is_silent(TEXT_OF("0\n> "), TEXT_OF("> "), NULL));
	assert_false(output_is_silent(TEXT_OF("0> "), TEXT_OF("> "), NULL));
	assert_false(output_is_silent(TEXT_OF("ok\n"), TEXT_OF("ok\n"), NULL));
	assert_false(output_is_silent(TEXT_OF(MESSAGE "\nnil\n> "), TEXT_OF("> "), MESSAGE));
	assert_false(output_is_silent(&(struct text){ OUTCOME_MAX_TEXT + 1 }, TEXT_OF(""), NULL));
}

static void an_error_is_told_from_a_result(void **state)
{
	const struct text *success = TEXT_OF("value 0\nOut> True\n> "), *idle = TEXT_OF("> ");

	assert_true(output_overlaps(TEXT_OF("warning\nvalue nil\n> "), success, idle));
	assert_false(output_overlaps(TEXT_OF("bad argument\nOut> False\n> "), success, idle));
	assert_true(output_embeds(TEXT_OF("value " MESSAGE "\n"), success, MESSAGE));
	assert_false(output_embeds(TEXT_OF("Error: " MESSAGE "\n"), success, MESSAGE));
	assert_true(output_same(TEXT_OF("took 1.5e-06 s\n"), TEXT_OF("took 0.02 s\n")));
	assert_false(output_same(TEXT_OF("1.\n"), TEXT_OF("1e\n")));
	assert_true(output_begins(TEXT_OF("page 1\nvalue 0\n"), TEXT_OF("page 1\n> ")));
	assert_false(output_begins(TEXT_OF("value 1\nvalue 0\n"), TEXT_OF("value 2\n> ")));
	assert_true(output_labels(TEXT_OF("Error: " MESSAGE "\n"), MESSAGE));
	assert_false(output_labels(TEXT_OF("=> \"" MESSAGE "\"\n"), MESSAGE));
}

static struct outcome *sends(struct outcome *outcome, int fd, uint64_t size)
{
	outcome->ending = ENDING_WAITS;
	outcome->peers[outcome->peer_count++] = (struct peer){ fd, .accepted = true, .size = size };
	return outcome;
}

static void the_client_is_the_peer_whose_reply_varies(void **state)
{
	struct outcome idle = { .waits_on = -1 }, success = { 0 };
	struct scene scene = { .serves = true,
			       .idle = sends(&idle, 7, 30),
			       .traced_client = NO_CLIENT };

	scene_add(&scene, sends(sends(&success, 7, 30), 8, 4), PROBE_WHOLE);
	assert_int_equal(scene_audience(&scene).client, 8);
	assert_false(scene_audience(&scene).others);

	sends(&success, 9, 50);
	assert_true(scene_audience(&scene).others);
}

/* Whatever a trial shows, a value that no code marks as a failure is never applied. */
static void a_made_up_value_never_earns_a_grade(void **state)
{
	unsigned int seed = 2;

	for (int i = 0; i < 20000; i++) {
		int bits = rand_r(&seed);
		struct outcome outcome = { rand_r(&seed) % ENDING_COUNT,
					   bits & 1,
					   .rest = 3,
					   .reads_input = bits & 2,
					   .terminal = bits & 4,
					   .waits_on = 8 };
		struct outcome rival = { rand_r(&seed) % ENDING_COUNT, .rest = 3 };
		struct candidate candidate = { STRATEGY_RETURN,
					       WAY_RETURN,
					       { .frame = 1, .hangs_up = bits & 8 },
					       .fate = { .own = bits & 16, .clean_to = 9 },
					       .outcome = &outcome,
					       .rival = &rival };
		struct scene scene = { bits & 32, bits & 64, .surveyed = true,
				       .loop = bits & 128 ? 3 : 0, .message = MESSAGE };

		candidate.plan.value = rand_r(&seed) % 3 - 1;
		if (bits & 256)
			outcome.errors = *TEXT_OF("error: failed\n");
		scene_add(&scene, &rival, PROBE_WHOLE);
		assert_true(grade_candidate(&candidate, &scene).grade <= GRADE_GUESSED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_papers_rule_makes_every_published_choice),
		cmocka_unit_test(the_papers_rule_is_an_order),
		cmocka_unit_test(a_prompt_is_silence),
		cmocka_unit_test(a_value_is_no_silence),
		cmocka_unit_test(an_error_is_told_from_a_result),
		cmocka_unit_test(the_client_is_the_peer_whose_reply_varies),
		cmocka_unit_test(a_made_up_value_never_earns_a_grade),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
