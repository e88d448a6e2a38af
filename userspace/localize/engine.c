// SPDX-License-Identifier: GPL-2.0-only
#include "localize/engine.h"

#include <string.h>

#include "localize/symbols.h"
#include "localize/terminal.h"

#define REPEATS 4
/* A test that sleeps is given this many times the CPU limit. */
#define WALL_FACTOR 6

static const struct profile *load_profile(const char *path)
{
	GError *error = NULL;
	const struct profile *profile = profile_load(path, &error);

	if (!profile)
		die("%s", error->message);
	return profile;
}

static struct plan plan_for(const struct engine *engine, const char *title, char **command)
{
	return (struct plan){
		.title = title,
		.command = command,
		.jobs = engine->jobs,
		.first_limit = engine->timeout,
		.next_limit = engine->timeout,
		.wall_limit = WALL_FACTOR * engine->timeout,
	};
}

/* The first line that the engine prints when asked for its version. */
static char *ask_version(const struct engine *engine, char **probe)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) command = NULL;
	struct run run = {};
	struct plan plan;
	char *answer;
	gsize size;

	g_strv_builder_add(builder, engine->command[0]);
	g_strv_builder_addv(builder, (const char **)probe);
	command = g_strv_builder_end(builder);
	plan = plan_for(engine, "Identifying the engine", command);
	runner_run(&plan, (struct run *[]){ &run }, 1);
	if (run.ending != ENDING_EXIT || run.code)
		return g_strdup("");
	size = MIN(g_bytes_get_size(run.output), 80);
	answer = g_strndup(g_bytes_get_data(run.output, NULL) ?: "", size);
	answer[strcspn(answer, "\r\n")] = '\0';
	return answer;
}

static const struct profile *pick_profile(const struct engine *engine)
{
	g_autoptr(GDir) folder = g_dir_open(engine->home, 0, NULL);
	g_autofree char *version = NULL;
	char **asked = NULL;

	if (!folder)
		die("the folder %s is missing; install reprieve again", engine->home);
	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(engine->home, name, NULL);
		const struct profile *profile;

		if (!g_str_has_suffix(name, ".profile"))
			continue;
		profile = load_profile(path);
		if (!asked || !g_strv_equal((const char **)asked, (const char **)profile->probe)) {
			asked = profile->probe;
			g_free(version);
			version = ask_version(engine, asked);
		}
		if (patterns_match(profile->versions, version))
			return profile;
	}
	die("no profile fits %s (%s). There are profiles for Node.js 6 and 8 to 20 in %s; "
	    "give your own with --profile",
	    engine->command[0], version && *version ? version : "not an engine that they know",
	    engine->home);
}

void engine_open(struct engine *engine, const char *profile_path)
{
	g_autofree char *program = g_find_program_in_path(engine->command[0]);
	g_autofree char *file = NULL;
	const struct profile *profile;

	if (!program)
		die("cannot run %s: there is no such program", engine->command[0]);
	profile = profile_path ? load_profile(profile_path) : pick_profile(engine);
	file = symbols_find_file(program, profile->allocators);
	if (!file)
		die("neither %s nor its libraries have the symbol %s, which %s needs; "
		    "use a build that is not stripped, and name the program rather than a script",
		    program, profile->allocators[0], profile->name);
	engine->profile = profile;
	compiler_init(&engine->compiler, profile,
		      symbols_read_switch(file, profile->opcode_printer));
}

void engine_add_command(const struct engine *engine, GStrvBuilder *command, bool jit, bool batched)
{
	g_strv_builder_addv(command, (const char **)engine->command);
	g_strv_builder_addv(command, (const char **)engine->profile->flags);
	if (!jit)
		g_strv_builder_addv(command, (const char **)engine->profile->no_jit);
	if (batched)
		g_strv_builder_addv(command, (const char **)engine->driver);
}

static void run_natively(const struct engine *engine, struct plan plan, bool jit, struct run **runs,
			 unsigned int count)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) command = NULL;

	engine_add_command(engine, builder, jit, plan.batched);
	command = g_strv_builder_end(builder);
	plan.command = command;
	runner_run(&plan, runs, count);
}

/* Runs the test twice, each time alone. */
static void run_test(const struct engine *engine, bool jit, struct run *run)
{
	const char *name = engine->test->description, *how = jit ? "with" : "without";
	struct run again = { run->test };

	run_natively(engine, plan_for(engine, "Running the test", NULL), jit,
		     (struct run *[]){ run, &again }, 2);
	if (run->ending == ENDING_HANG)
		die("%s hangs %s the JIT: it did not end within %g s of CPU time or %g s in all; "
		    "make it end, or raise --timeout",
		    name, how, engine->timeout, WALL_FACTOR * engine->timeout);
	if (!runs_agree(run, &again))
		die("%s does not behave the same twice %s the JIT: it %s, and then it %s; "
		    "make it print only what depends on the bug",
		    name, how, run_describe(run), run_describe(&again));
}

static bool repeats_under_driver(struct engine *engine, const struct run *alone, bool jit)
{
	struct plan plan = plan_for(engine, "Trying the test in a shared process", NULL);
	struct run runs[REPEATS], *pointers[REPEATS];
	double left = G_MAXINT;

	for (int i = 0; i < REPEATS; i++) {
		runs[i] = (struct run){ alone->test };
		pointers[i] = &runs[i];
	}
	plan.batched = true;
	plan.jobs = 1;
	plan.budget = &left;
	run_natively(engine, plan, jit, pointers, REPEATS);
	for (int i = 0; i < REPEATS; i++)
		if (!runs_agree(&runs[i], alone))
			return false;
	if (!jit)
		engine->repeat_cpu = MAX(G_MAXINT - left - alone->cpu, 0) / (REPEATS - 1);
	return true;
}

static void pick_driver(struct engine *engine)
{
	for (char **driver = engine->profile->drivers; *driver; driver++) {
		engine->driver = g_strsplit(*driver, " ", -1);
		if (g_str_has_prefix(*driver, "./")) {
			g_autofree char *script = engine->driver[0];

			engine->driver[0] =
				g_canonicalize_filename(script, engine->profile->folder);
		}
		if (repeats_under_driver(engine, &engine->test->jit, true) &&
		    repeats_under_driver(engine, &engine->test->reference, false))
			return;
		g_clear_pointer(&engine->driver, g_strfreev);
	}
	if (*engine->profile->drivers)
		note("the test needs a process of its own, so fewer variants will be traced");
}

void engine_calibrate(struct engine *engine, struct variant *test)
{
	const char *hint = engine->profile->hint;

	engine->test = test;
	run_test(engine, false, &test->reference);
	run_test(engine, true, &test->jit);
	if (runs_agree(&test->reference, &test->jit)) {
		g_autofree char *complaint = run_complaint(&test->jit);

		die("%s shows no difference: with and without the JIT it %s%s%s%s%s",
		    test->description, run_describe(&test->jit), hint ? "; " : "", hint ?: "",
		    *complaint ? ". The engine says: " : "", complaint);
	}
	test->label = LABEL_BUGGY;
	engine->test_cpu = MAX(test->reference.cpu, test->jit.cpu);
	pick_driver(engine);
}

static enum label label_of(const struct engine *engine, const struct variant *variant)
{
	const struct run *reference = &variant->reference, *usual = &engine->test->reference;

	if (reference->ending == ENDING_HANG || variant->jit.ending == ENDING_HANG)
		return LABEL_HUNG;
	if (reference->ending == ENDING_NONE)
		return LABEL_NONE;
	if (reference->ending == ENDING_SIGNAL || (reference->code && !usual->code))
		return LABEL_BROKEN;
	if (variant->jit.ending == ENDING_NONE)
		return LABEL_NONE;
	return runs_agree(reference, &variant->jit) ? LABEL_PASSING : LABEL_BUGGY;
}

void engine_label(const struct engine *engine, GPtrArray *variants, double *budget)
{
	struct plan plan = plan_for(engine, "Running variants without the JIT", NULL);
	g_autofree struct run **runs = g_new(struct run *, variants->len);
	/* Half is held back, since a run without the JIT is of no use without the other. */
	double half = *budget / 2;
	unsigned int count = 0;

	plan.batched = engine->driver;
	plan.first_limit = MIN(engine->timeout, 0.5 + 4 * engine->test_cpu);
	plan.next_limit = MIN(plan.first_limit, 0.1 + 8 * engine->repeat_cpu);
	plan.budget = &half;
	for (guint i = 0; i < variants->len; i++)
		runs[i] = &((struct variant *)variants->pdata[i])->reference;
	run_natively(engine, plan, false, runs, variants->len);
	*budget = *budget / 2 + half;

	for (guint i = 0; i < variants->len; i++) {
		struct variant *variant = variants->pdata[i];

		if (variant->reference.ending && label_of(engine, variant) == LABEL_NONE)
			runs[count++] = &variant->jit;
	}
	plan.title = "Running variants with the JIT";
	plan.budget = budget;
	run_natively(engine, plan, true, runs, count);
	for (guint i = 0; i < variants->len; i++) {
		struct variant *variant = variants->pdata[i];

		variant->label = label_of(engine, variant);
	}
}
