// SPDX-License-Identifier: GPL-2.0-only
/* What the localizer reads: a formula, a profile, a trace, and the engine's own file. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "localize/model.h"
#include "localize/symbols.h"

static const struct profile *toy;
static char path[32];
static int file;

/* Interned strings live as long as the program does. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	toy = profile_load("selftests/localize/toy/toy.profile", NULL);
	file = memfd_create("input", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	assert(toy);
	return 0;
}

static void as_formula(const char *data, size_t size)
{
	g_autofree char *text = g_strndup(data, size);
	struct formula formula;
	const char *rest = formula_parse(&formula, text);

	assert(!rest || (rest >= text && rest <= text + size));
	formula_evaluate(&formula, &(struct formula_scope){ 0 });
}

static void as_profile(void)
{
	g_autoptr(GError) error = NULL;
	struct profile *profile = profile_load(path, &error);

	assert(!profile != !error);
	g_clear_pointer(&profile, profile_free);
}

/* The input is what comes between a trace's first record and its last. */
static void as_trace(const char *data, size_t size)
{
	static const struct record begin = { RECORD_BEGIN, .value = TRACE_VERSION };
	static const struct record end = { RECORD_END };
	g_autoptr(GByteArray) trace = g_byte_array_new();
	g_autoptr(GPtrArray) opcodes = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	struct compiler compiler;
	struct model *model;

	g_byte_array_append(trace, (const void *)&begin, sizeof(begin));
	g_byte_array_append(trace, (const void *)data, size);
	g_byte_array_append(trace, (const void *)&end, sizeof(end));
	compiler_init(&compiler, toy, opcodes);
	model = model_replay(&compiler, trace->data, trace->len, &error);
	assert(!model != !error);
	for (guint time = 0; model && time < model->changes->len; time++)
		g_free(change_describe(model_change(model, time)));
	g_clear_pointer(&model, model_free);
	g_hash_table_unref(compiler.by_symbol);
	g_hash_table_unref(compiler.by_name);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	if (ftruncate(file, size) || pwrite(file, data, size, 0) != (ssize_t)size)
		abort();
	as_formula(data, size);
	as_profile();
	as_trace(data, size);
	g_ptr_array_unref(symbols_read_switch(path, "*"));
	return 0;
}
