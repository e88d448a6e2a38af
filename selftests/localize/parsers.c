// SPDX-License-Identifier: GPL-2.0-only
/* The localizer's parsers, on chosen and on seeded random input, under the sanitizers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>
#include <cmocka.h>

#include "localize/model.h"
#include "localize/mutate.h"
#include "localize/syntax.h"

#define PROFILE "selftests/localize/toy/toy.profile"

/* Interned strings and the compiler's functions live as long as the program does. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static uint64_t load_address_and_size(uint64_t address, unsigned int size, void *unused)
{
	return address * 10 + size;
}

static uint64_t value_of(const char *text)
{
	struct formula_scope scope = { { [VAR_SELF] = 100, [VAR_ARG2] = 7 },
				       load_address_and_size };
	struct formula formula;

	assert_null(formula_parse(&formula, text));
	return formula_evaluate(&formula, &scope);
}

static void formulas_mean_what_they_would_in_c(void **state)
{
	assert_int_equal(value_of("1 + 2 * 3"), 7);
	assert_int_equal(value_of("10 - 3 - 2"), 5);
	assert_int_equal(value_of("0xF0 >> 2 + 2 & 6 | 1 << 4"), 22);
	assert_int_equal(value_of("6 & 2 == 2"), 0);
	assert_int_equal(value_of("0 ? 1 : arg2 == 7 ? 2 : 3"), 2);
	assert_int_equal(value_of("u16[u64[self + 8]]"), 10882);
	assert_int_equal(value_of("1 << 64"), 0);
}

static void a_faulty_formula_is_refused_at_its_fault(void **state)
{
	g_autofree char *deep = g_strnfill(100000, '(');
	struct formula formula;

	assert_string_equal(formula_parse(&formula, "self + * 2"), "* 2");
	assert_string_equal(formula_parse(&formula, "u32[self"), "");
	assert_string_equal(formula_parse(&formula, "selfish"), "ish");
	assert_non_null(formula_parse(&formula, "18446744073709551616"));
	assert_non_null(formula_parse(&formula, deep));
}

static void random_formulas_are_refused_or_evaluated(void **state)
{
	static const char *const words[] = { "(", ")",	"u8[", "]", "self", "1", "0x",	"+",
					     "*", "<<", "?",   ":", " ",    "7", "\xff" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int accepted = 0;

	for (int round = 0; round < 100000; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		struct formula formula;
		const char *rest;

		for (int n = g_rand_int_range(random, 0, 9); n; n--)
			g_string_append(text,
					words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
		rest = formula_parse(&formula, text->str);
		assert_true(!rest || (rest >= text->str && rest <= text->str + text->len));
		formula_evaluate(&formula,
				 &(struct formula_scope){ .load = load_address_and_size });
		accepted += !rest;
	}
	assert_true(accepted > 1000);
}

static void *damaged(const void *data, size_t size, GRand *random)
{
	unsigned char *copy = g_memdup2(data, size);

	for (int n = g_rand_int_range(random, 1, 4); n; n--)
		copy[g_rand_int_range(random, 0, size)] =
			g_rand_int_range(random, 0, g_rand_boolean(random) ? 10 : 256);
	return copy;
}

static void damaged_profiles_load_or_say_why_not(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autofree char *text = NULL, *path = NULL;
	gsize size;

	assert_true(g_file_get_contents(PROFILE, &text, &size, NULL));
	close(g_file_open_tmp(NULL, &path, NULL));
	for (int round = 0; round < 1000; round++) {
		g_autofree char *copy = damaged(text, size, random);
		g_autoptr(GError) error = NULL;
		struct profile *profile;

		g_file_set_contents_full(path, copy, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
		profile = profile_load(path, &error);
		assert_true(!profile != !error);
		g_clear_pointer(&profile, profile_free);
	}
	unlink(path);
}

static GByteArray *sample_trace(void)
{
	static const char symbol[] = "_ZN12_GLOBAL__N_14Rule5ApplyIiEEvv.isra.0";
	static const struct record records[] = {
		{ RECORD_BEGIN, .value = TRACE_VERSION },
		{ RECORD_FUNCTION, sizeof(symbol) - 1 },
		{ RECORD_FRAME, .index = 1 },
		{ RECORD_NEW, 0, 1, 0, GROUP_NODE },
		{ RECORD_OPCODE, 3, 1, 1 },
		{ RECORD_VISIT, 0, 1, 1 },
		{ RECORD_TYPE, 16, 1, 1, .value = 8 },
		{ RECORD_SLOT, 0, 1, 1, 0, 1 },
		{ RECORD_TRIM, 0, 1, 1, 0 },
		{ RECORD_NEW, 0, 1, 1, GROUP_INSTRUCTION },
		{ RECORD_OPCODE, 0, 1, 2 },
		{ RECORD_SLOT, 0, 1, 2, 0, 3 },
		{ RECORD_END },
	};
	GByteArray *trace = g_byte_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
		g_byte_array_append(trace, (const void *)&records[i], sizeof(records[i]));
		g_byte_array_append(trace, (const void *)symbol, records[i].length);
	}
	return trace;
}

static void damaged_traces_replay_or_say_why_not(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(GByteArray) trace = sample_trace();
	struct compiler compiler;
	struct model *model;

	compiler_init(&compiler, profile_load(PROFILE, NULL), g_ptr_array_new());
	model = model_replay(&compiler, trace->data, trace->len, NULL);
	assert_int_equal(model->changes->len, 6);
	assert_string_equal(model_change(model, 0)->frame->function->name, "Rule::Apply");
	for (size_t size = 0; size < trace->len; size++)
		assert_null(model_replay(&compiler, trace->data, size, NULL));
	for (int round = 0; round < 20000; round++) {
		g_autofree void *copy = damaged(trace->data, trace->len, random);
		g_autoptr(GError) error = NULL;

		model = model_replay(&compiler, copy, trace->len, &error);
		assert_true(!model != !error);
		for (guint time = 0; model && time < model->changes->len; time++)
			g_free(change_describe(model_change(model, time)));
		g_clear_pointer(&model, model_free);
	}
}

static void every_edit_gives_a_program_and_spares_the_natives(void **state)
{
	static const char source[] =
		"const é = 'ü😀';\n"
		"function f(a, {b}, ...c) {\n"
		"  for (let i = 0; i < 2n; i++) if (!a?.x) b += -Math.abs(c[i] % 2); else break;\n"
		"  return a ? new Int8Array([1.5, é]) : {k: () => `${b}` ?? /x/u};\n"
		"}\n"
		"%OptimizeFunctionOnNextCall(f);\n";
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	g_autoptr(GPtrArray) edits = mutate_list(source, random, NULL);

	assert_true(edits->len > 100);
	for (guint i = 0; i < edits->len; i++) {
		g_autoptr(GPtrArray) one = g_ptr_array_new();
		g_autofree char *variant = NULL;
		json_object *tree;

		g_ptr_array_add(one, edits->pdata[i]);
		variant = mutate_apply(source, one);
		tree = syntax_parse(variant, NULL);
		if (!tree || !g_utf8_validate(variant, -1, NULL))
			fail_msg("%s", variant);
		assert_non_null(strstr(variant, "%OptimizeFunctionOnNextCall(f);"));
		json_object_put(tree);
	}
}

static void a_syntax_error_has_its_place(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_null(syntax_parse("1;\nlet = = 2", &error));
	assert_non_null(strstr(error->message, "(2:6)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_mean_what_they_would_in_c),
		cmocka_unit_test(a_faulty_formula_is_refused_at_its_fault),
		cmocka_unit_test(random_formulas_are_refused_or_evaluated),
		cmocka_unit_test(damaged_profiles_load_or_say_why_not),
		cmocka_unit_test(damaged_traces_replay_or_say_why_not),
		cmocka_unit_test(every_edit_gives_a_program_and_spares_the_natives),
		cmocka_unit_test(a_syntax_error_has_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
