/* SPDX-License-Identifier: GPL-2.0-only */
/* The engine under test: which profile fits it, and how tests behave in it natively. */
#ifndef LOCALIZE_ENGINE_H
#define LOCALIZE_ENGINE_H

#include "localize/model.h"
#include "localize/variant.h"

struct engine {
	char **command; /* as the user gave it */
	const char *home; /* the folder of the tracer and the shipped profiles */
	unsigned int jobs;
	double timeout; /* CPU seconds for the test itself */

	const struct profile *profile;
	struct compiler compiler;

	/* The arguments that run many tests in one process, or NULL if this test needs its own. */
	char **driver;
	double test_cpu; /* of the test alone, start-up included */
	double repeat_cpu; /* of one more test in a process that is running */
	const struct variant *test;
};

/* Finds the profile, unless @profile_path names it, and the symbols. Dies if either is missing. */
void engine_open(struct engine *engine, const char *profile_path);

/* Labels @test and picks the driver. Dies, saying why, unless the test shows a JIT bug. */
void engine_calibrate(struct engine *engine, struct variant *test);

/* Runs each variant without and with the JIT, as far as @budget, in CPU seconds, lasts. */
void engine_label(const struct engine *engine, GPtrArray *variants, double *budget);

/* Appends the engine's command, up to the tests' names. */
void engine_add_command(const struct engine *engine, GStrvBuilder *command, bool jit, bool batched);

#endif
