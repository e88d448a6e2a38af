// SPDX-License-Identifier: GPL-2.0-only
#include "localize/trace.h"

#include "localize/terminal.h"

#define TRACER "tracer"
#define MOST_BUGGY 40
#define MOST_PASSING 120
/* Each of these costs a start of the engine under Valgrind. */
#define MOST_CRASHING 8
/* The tracer's slowdown that is allowed for, and its start-up, before a run counts as hung. */
#define SLOWDOWN 200
#define START_SECONDS 60

void trace_check_tools(const struct engine *engine)
{
	g_autofree char *tracer = g_build_filename(engine->home, TRACER, NULL);
	g_autofree char *launcher = g_find_program_in_path("valgrind");

	if (!launcher)
		die("Valgrind is not installed; install the package valgrind");
	if (!g_file_test(tracer, G_FILE_TEST_IS_EXECUTABLE))
		die("%s is missing; install reprieve again", tracer);
}

static char **tracer_command(const struct engine *engine, const struct variants *variants,
			     bool batched)
{
	g_autofree char *tracer = g_build_filename(engine->home, TRACER, NULL);
	g_autofree char *pattern = variants_pattern(variants);
	g_autofree char *tests = g_strconcat("--engine.tests=", pattern, NULL);
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	const GPtrArray *options = engine->profile->tracer_options;

	g_strv_builder_add_many(command, tracer, "--tool=reprieve", "--command-line-only=yes", "-q",
				"--vgdb=no", "--demangle=no", "--read-inline-info=no",
				"--run-libc-freeres=no", "--run-cxx-freeres=no", tests, NULL);
	for (guint i = 0; i < options->len; i++)
		g_strv_builder_add(command, options->pdata[i]);
	engine_add_command(engine, command, true, batched);
	return g_strv_builder_end(command);
}

static void run_traced(const struct engine *engine, const struct variants *variants,
		       GPtrArray *chosen, struct plan plan)
{
	g_auto(GStrv) command = tracer_command(engine, variants, plan.batched);
	g_autofree char *launcher = g_find_program_in_path("valgrind");
	/* Valgrind's launcher does no more than this, but looks for tools only in its own folder. */
	g_auto(GStrv) environment =
		g_environ_setenv(g_get_environ(), "VALGRIND_LAUNCHER", launcher, TRUE);
	g_autofree struct run **runs = g_new(struct run *, chosen->len);
	double limit = START_SECONDS + SLOWDOWN * engine->test_cpu;

	plan.title = "Tracing";
	plan.command = command;
	plan.environment = environment;
	plan.jobs = engine->jobs;
	plan.first_limit = plan.next_limit = limit;
	plan.wall_limit = 10 * limit;
	for (guint i = 0; i < chosen->len; i++)
		runs[i] = &((struct variant *)chosen->pdata[i])->traced;
	runner_run(&plan, runs, chosen->len);
}

static bool load_model(struct engine *engine, struct variant *variant, GError **error)
{
	g_autofree char *path = g_strconcat(variant->path, TRACE_SUFFIX, NULL);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);

	if (file)
		variant->model = model_replay(&engine->compiler, g_mapped_file_get_contents(file),
					      g_mapped_file_get_length(file), error);
	if (variant->model && !variant->model->counts[GROUP_NODE]) {
		g_clear_pointer(&variant->model, model_free);
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "the compiler that %s describes built no graph%s%s",
			    engine->profile->name, engine->profile->hint ? "; " : "",
			    engine->profile->hint ?: "");
	}
	return variant->model;
}

void trace_test(struct engine *engine, const struct variants *variants, struct variant *test)
{
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	GError *error = NULL;
	char *complaint;

	g_ptr_array_add(chosen, test);
	run_traced(engine, variants, chosen, (struct plan){});
	if (load_model(engine, test, &error))
		return;
	complaint = run_complaint(&test->traced);
	die("cannot model %s: %s. Under Valgrind it %s%s%s", test->description, error->message,
	    run_describe(&test->traced), *complaint ? ", saying: " : "", complaint);
}

/*
 * Up to @most of those with @label. The user's come first. Then near ones take two turns for each
 * of distant ones, and cold ones, which mostly compile like their parent, take few.
 */
static GPtrArray *choose(const struct variants *variants, enum label label, unsigned int most)
{
	enum {
		NEAR,
		DISTANT,
		COLD
	};
	static const int turns[] = { NEAR, NEAR, DISTANT, NEAR, NEAR, DISTANT, COLD };
	GQueue queues[] = { G_QUEUE_INIT, G_QUEUE_INIT, G_QUEUE_INIT };
	GPtrArray *chosen = g_ptr_array_new();

	for (guint i = 0; i < variants->all->len; i++) {
		struct variant *variant = variants->all->pdata[i];
		int kind = variant->cold ? COLD : variant->distant ? DISTANT : NEAR;

		if (variant->label == label && variant->given)
			g_ptr_array_add(chosen, variant);
		else if (variant->label == label)
			g_queue_push_tail(&queues[kind], variant);
	}
	for (unsigned int turn = 0; turn < 2 * most && chosen->len < most; turn++) {
		GQueue *queue = &queues[turns[turn % G_N_ELEMENTS(turns)]];

		if (queue->length)
			g_ptr_array_add(chosen, g_queue_pop_head(queue));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
		g_queue_clear(&queues[i]);
	return chosen;
}

/*
 * Both labels are mixed in @order, so that any beginning of it can be compared. A variant that
 * crashes would take a shared process with it, so only a few are traced, in @pairs. Each follows a
 * passing one, or else the compiler's start-up would seem to belong to the bug.
 */
static void schedule(const struct engine *engine, const struct variants *variants, GPtrArray *order,
		     GPtrArray *pairs)
{
	g_autoptr(GPtrArray) buggy = choose(variants, LABEL_BUGGY, MOST_BUGGY);
	g_autoptr(GPtrArray) passing = choose(variants, LABEL_PASSING, MOST_PASSING);

	for (unsigned int turn = 0; buggy->len || passing->len; turn++) {
		bool buggy_turn = buggy->len && (!passing->len || turn % 3 == 0);
		struct variant *variant = g_ptr_array_steal_index(buggy_turn ? buggy : passing, 0);

		if (!engine->driver || variant->jit.ending != ENDING_SIGNAL) {
			g_ptr_array_add(order, variant);
		} else if (passing->len && (pairs->len < 2 * MOST_CRASHING || variant->given)) {
			g_ptr_array_add(pairs, g_ptr_array_steal_index(passing, 0));
			g_ptr_array_add(pairs, variant);
		}
	}
}

void trace_variants(struct engine *engine, const struct variants *variants, double budget)
{
	g_autoptr(GPtrArray) order = g_ptr_array_new(), pairs = g_ptr_array_new();
	struct variant *test = variants->all->pdata[0];
	unsigned int changed = 0, late = 0;
	double left = budget / 2;

	schedule(engine, variants, order, pairs);
	if (pairs->len)
		run_traced(engine, variants, pairs,
			   (struct plan){ .batched = true, .paired = true, .budget = &left });
	left += budget / 2;
	run_traced(engine, variants, order,
		   (struct plan){ .batched = engine->driver, .budget = &left });
	g_ptr_array_extend(order, pairs, NULL, NULL);
	for (guint i = 0; i < order->len; i++) {
		struct variant *variant = order->pdata[i];

		if (variant->traced.ending == ENDING_NONE)
			late++;
		else if (runs_agree(&variant->traced, &variant->jit))
			load_model(engine, variant, NULL);
		else
			changed++;
	}
	if (!test->model)
		trace_test(engine, variants, test);
	if (!runs_agree(&test->traced, &test->jit))
		note("under Valgrind the test %s, so the compiler may have taken another path",
		     run_describe(&test->traced));
	if (changed)
		note("left out %u of %u variants, which behave otherwise under Valgrind", changed,
		     order->len);
	if (late)
		note("had no time to trace %u of %u variants; --budget allows more", late,
		     order->len);
}
