// SPDX-License-Identifier: GPL-2.0-only
/*
 * A comparison learns most from buggy variants that are far from the test, which shrink the
 * intersection, and from passing variants that are one step from a buggy one. So the search tries
 * single edits, combines those that kept the bug, and tries single edits again on the results.
 */
#include "localize/fuzz.h"

#include <string.h>

#include "localize/mutate.h"
#include "localize/terminal.h"

#define MOST_COMBINED 8
#define LATER_PARENTS 4

struct fuzzer {
	const struct engine *engine;
	struct variants *variants;
	GRand *random;
	double budget;
	bool first_round_over;
};

static struct variant *derive(struct fuzzer *fuzzer, const struct variant *parent, GPtrArray *edits)
{
	char *source = mutate_apply(parent->source, edits);
	GString *description = g_string_new(NULL);
	struct variant *variant;
	unsigned int done = 0;

	for (guint i = 0; i < edits->len; i++) {
		const struct edit *edit = edits->pdata[i];
		g_autofree char *text = mutate_describe(parent->source, edit);

		if (edit->start < done)
			continue;
		g_string_append_printf(description, "%s%s", i ? "; " : "", text);
		done = edit->end;
	}
	variant = variants_add(fuzzer->variants, parent, source, g_string_free(description, FALSE));
	if (variant)
		variant->distant = fuzzer->first_round_over;
	return variant;
}

/* The test without its own checks, if that still shows the bug. */
static const struct variant *loosen(struct fuzzer *fuzzer, const struct variant *test)
{
	const char *print = fuzzer->engine->profile->print;

	for (int throws = 1; print && throws >= 0; throws--) {
		g_autoptr(GPtrArray) edits = mutate_list_checks(test->source, print, throws);
		g_autoptr(GPtrArray) round = g_ptr_array_new();
		struct variant *variant = edits ? derive(fuzzer, test, edits) : NULL;

		if (!variant)
			continue;
		g_ptr_array_add(round, variant);
		engine_label(fuzzer->engine, round, &fuzzer->budget);
		if (variant->label == LABEL_BUGGY)
			return variant;
	}
	return test;
}

/* Adds to @round a variant for each of the first @most new edits, and those edits to @made. */
static void add_single_edits(struct fuzzer *fuzzer, const struct variant *parent, GPtrArray *edits,
			     unsigned int most, GPtrArray *round, GPtrArray *made)
{
	for (guint i = 0; i < edits->len && most; i++) {
		g_autoptr(GPtrArray) one = g_ptr_array_new();
		struct variant *variant;

		g_ptr_array_add(one, edits->pdata[i]);
		variant = derive(fuzzer, parent, one);
		if (!variant)
			continue;
		variant->cold = !((struct edit *)edits->pdata[i])->hot;
		g_ptr_array_add(round, variant);
		if (made)
			g_ptr_array_add(made, edits->pdata[i]);
		most--;
	}
}

/* Returns the edits of hot code that kept the bug. */
static GPtrArray *try_single_edits(struct fuzzer *fuzzer, const struct variant *parent,
				   GPtrArray *edits, unsigned int most)
{
	g_autoptr(GPtrArray) round = g_ptr_array_new();
	GPtrArray *made = g_ptr_array_new();

	add_single_edits(fuzzer, parent, edits, most, round, made);
	engine_label(fuzzer->engine, round, &fuzzer->budget);
	for (guint i = round->len; i--;) {
		const struct variant *variant = round->pdata[i];

		if (variant->label != LABEL_BUGGY || variant->cold)
			g_ptr_array_remove_index(made, i);
	}
	return made;
}

static int by_length(const void *a, const void *b)
{
	return (int)strlen((*(struct variant **)a)->source) -
	       (int)strlen((*(struct variant **)b)->source);
}

/* Returns the combinations that kept the bug, shortest first. */
static GPtrArray *try_combinations(struct fuzzer *fuzzer, const struct variant *parent,
				   GPtrArray *harmless, unsigned int most)
{
	GPtrArray *round = g_ptr_array_new();

	for (unsigned int i = 0; i < most && harmless->len > 1; i++) {
		g_autoptr(GPtrArray) edits = g_ptr_array_new();
		struct variant *variant;

		for (int n = g_rand_int_range(fuzzer->random, 2, MOST_COMBINED + 1); n; n--) {
			int pick = g_rand_int_range(fuzzer->random, 0, harmless->len);

			g_ptr_array_add(edits, harmless->pdata[pick]);
		}
		variant = derive(fuzzer, parent, edits);
		if (variant)
			g_ptr_array_add(round, variant);
	}
	engine_label(fuzzer->engine, round, &fuzzer->budget);
	for (guint i = round->len; i--;)
		if (((struct variant *)round->pdata[i])->label != LABEL_BUGGY)
			g_ptr_array_remove_index(round, i);
	g_ptr_array_sort(round, by_length);
	return round;
}

static void try_neighbours(struct fuzzer *fuzzer, GPtrArray *parents, unsigned int most)
{
	g_autoptr(GPtrArray) round = g_ptr_array_new();
	unsigned int count = MIN(parents->len, LATER_PARENTS);

	for (unsigned int i = 0; i < count; i++) {
		const struct variant *parent = parents->pdata[i];
		g_autoptr(GPtrArray) edits = mutate_list(parent->source, fuzzer->random, NULL);

		if (edits)
			add_single_edits(fuzzer, parent, edits, most / count, round, NULL);
	}
	engine_label(fuzzer->engine, round, &fuzzer->budget);
}

void fuzz(const struct engine *engine, struct variants *variants, guint32 seed, unsigned int most,
	  double budget)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct fuzzer fuzzer = { engine, variants, random, budget * 2 / 3 };
	const struct variant *parent = loosen(&fuzzer, engine->test);
	g_autoptr(GPtrArray) edits = NULL, harmless = NULL, distant = NULL;
	GError *error = NULL;

	edits = mutate_list(parent->source, random, &error);
	if (!edits)
		die("cannot parse %s: %s; give variants of your own with --variant and --count=0",
		    engine->test->description, error->message);
	harmless = try_single_edits(&fuzzer, parent, edits, most * 2 / 3);
	fuzzer.budget += budget / 3;
	fuzzer.first_round_over = true;
	distant = try_combinations(&fuzzer, parent, harmless, most / 9);
	try_neighbours(&fuzzer, distant, most * 2 / 9);
}
