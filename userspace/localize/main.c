// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "localize/fuzz.h"
#include "localize/report.h"
#include "localize/terminal.h"
#include "localize/trace.h"
#include "localize/workspace.h"

#define EXIT_USAGE 2
#define MOST_VARIANTS 5000
#define MOST_JOBS 256
/* The part of the budget that labelling may use. Tracing gets the rest. */
#define LABEL_SHARE 0.3

static struct {
	gboolean json, model, quiet;
	char *html, *profile, *keep;
	char **variants;
	int seed, count, top, jobs;
	double timeout, budget;
} options = { .seed = 1, .count = 540, .top = 10, .timeout = 10, .budget = 45 };

static const GOptionEntry entries[] = {
	{ "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the ranking as JSON" },
	{ "html", 0, 0, G_OPTION_ARG_FILENAME, &options.html,
	  "Also write a page that draws the suspicious part of the graph", "FILE" },
	{ "top", 0, 0, G_OPTION_ARG_INT, &options.top, "Show N of each kind (10)", "N" },
	{ "variant", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.variants,
	  "Add a variant of your own; may be repeated", "FILE" },
	{ "count", 0, 0, G_OPTION_ARG_INT, &options.count, "Make at most N variants (540)", "N" },
	{ "seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Seed the fuzzer (1)", "N" },
	{ "budget", 0, 0, G_OPTION_ARG_DOUBLE, &options.budget,
	  "CPU time that each job may spend on variants (45)", "SECONDS" },
	{ "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options.timeout,
	  "CPU time after which the test has hung (10)", "SECONDS" },
	{ "jobs", 0, 0, G_OPTION_ARG_INT, &options.jobs, "Run N engines at once (every core)",
	  "N" },
	{ "profile", 0, 0, G_OPTION_ARG_FILENAME, &options.profile,
	  "Use this profile of the engine", "FILE" },
	{ "keep", 0, 0, G_OPTION_ARG_FILENAME, &options.keep,
	  "Keep the variants and their traces in a new folder", "FOLDER" },
	{ "model", 0, 0, G_OPTION_ARG_NONE, &options.model,
	  "Print the test's own model as JSON, and compare nothing" },
	{ "quiet", 'q', 0, G_OPTION_ARG_NONE, &options.quiet, "Show no progress and no notes" },
	{}
};

static G_NORETURN void misuse(const char *problem)
{
	terminal_quiet = false;
	note("%s; see reprieve localize --help", problem);
	exit(EXIT_USAGE);
}

static void check_options(void)
{
	if (options.count < 0 || options.count > MOST_VARIANTS)
		misuse("--count must be from 0 to " G_STRINGIFY(MOST_VARIANTS));
	if (options.jobs < 1 || options.jobs > MOST_JOBS)
		misuse("--jobs must be from 1 to " G_STRINGIFY(MOST_JOBS));
	if (options.top < 1 || !(options.budget > 0) || !(options.timeout > 0))
		misuse("--top, --budget and --timeout must be above 0");
	if (options.model && (options.html || options.variants))
		misuse("--model compares nothing, so it takes neither --html nor --variant");
}

/* Returns the test's path. What follows "--" is the engine's, and is never read as our options. */
static const char *parse_arguments(int argc, char **argv, char ***engine)
{
	g_autoptr(GOptionContext) context = g_option_context_new("TEST.js -- ENGINE [FLAG...]");
	GError *error = NULL;
	int ours = 1;

	while (ours < argc && strcmp(argv[ours], "--"))
		ours++;
	*engine = g_strdupv(argv + MIN(ours + 1, argc));
	options.jobs = MIN(g_get_num_processors(), MOST_JOBS);
	g_set_prgname("reprieve localize");
	g_option_context_set_summary(context, "Name the compiler function behind a JIT bug.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &ours, &argv, &error))
		misuse(error->message);
	if (ours != 2 || !**engine)
		misuse("give one test, then --, then the engine and its flags");
	check_options();
	return argv[1];
}

static char *find_home(void)
{
	GError *error = NULL;
	g_autofree char *self = g_file_read_link("/proc/self/exe", &error);

	if (!self)
		die("%s", error->message);
	*strrchr(self, '/') = '\0';
	return g_build_filename(self, "localize", NULL);
}

/* The user's variants are all labelled, whatever they cost, and each one's fate is told. */
static void label_given(const struct engine *engine, GPtrArray *given)
{
	double unlimited = G_MAXINT;
	struct engine patient = *engine;

	patient.test_cpu = patient.repeat_cpu = engine->timeout;
	engine_label(&patient, given, &unlimited);
	for (guint i = 0; i < given->len; i++) {
		const struct variant *variant = given->pdata[i];
		g_autofree char *behaviour = run_describe(&variant->reference);

		if (variant->label == LABEL_HUNG)
			note("left out %s, which hangs: it ran for more than %g s",
			     variant->description, engine->timeout);
		else if (variant->label == LABEL_BROKEN)
			note("left out %s: even without the JIT it %s", variant->description,
			     behaviour);
		else
			note("%s is %s", variant->description, label_names[variant->label]);
	}
}

static void tell_of_labels(const struct variants *variants)
{
	unsigned int hung = variants_count(variants, LABEL_HUNG);
	unsigned int late = variants_count(variants, LABEL_NONE);

	note("%u variants are buggy and %u pass; %u fail even without the JIT",
	     variants_count(variants, LABEL_BUGGY), variants_count(variants, LABEL_PASSING),
	     variants_count(variants, LABEL_BROKEN));
	if (hung)
		note("stopped and left out %u that hung", hung);
	if (late)
		note("had no time to run %u more; --budget allows more", late);
}

static void localize(struct engine *engine, struct variants *variants, GPtrArray *given)
{
	double budget = options.budget * options.jobs;
	struct ranking ranking;

	engine_calibrate(engine, variants->all->pdata[0]);
	label_given(engine, given);
	if (options.count)
		fuzz(engine, variants, options.seed, options.count, budget * LABEL_SHARE);
	tell_of_labels(variants);
	if (variants_count(variants, LABEL_PASSING))
		trace_variants(engine, variants, budget * (1 - LABEL_SHARE));
	variants_write_index(variants);
	if (!compare(variants->all, &ranking))
		die("found no passing variant that the JIT compiles differently from the test; "
		    "write one, and give it with --variant");
	if (options.json)
		report_json(engine, variants, &ranking, options.top);
	else
		report_text(&ranking, options.top);
	if (options.html)
		report_html(&ranking, options.top, options.html);
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) given = g_ptr_array_new();
	struct engine engine = { .home = find_home() };
	struct variants variants;
	struct variant *test;
	const char *path;

	setlocale(LC_CTYPE, "");
	path = parse_arguments(argc, argv, &engine.command);
	terminal_quiet = options.quiet;
	engine.jobs = options.jobs;
	engine.timeout = options.timeout;
	trace_check_tools(&engine);
	if (options.html)
		report_html_check(options.html);
	variants_init(&variants, workspace_open(options.keep));
	test = variants_add_file(&variants, path);
	for (char **file = options.variants; file && *file; file++) {
		struct variant *variant = variants_add_file(&variants, *file);

		if (variant)
			g_ptr_array_add(given, variant);
		else
			note("left out %s, which repeats another file", *file);
	}
	engine_open(&engine, options.profile);
	if (options.model) {
		trace_test(&engine, &variants, test);
		report_model(test->model);
	} else {
		localize(&engine, &variants, given);
	}
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the report: %s", strerror(errno));
	return EXIT_SUCCESS;
}
