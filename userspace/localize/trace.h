/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs variants under the tracer and gives them their models. */
#ifndef LOCALIZE_TRACE_H
#define LOCALIZE_TRACE_H

#include "localize/engine.h"

/* Dies unless Valgrind and the tracer are installed. */
void trace_check_tools(const struct engine *engine);

/* Models @test alone, whatever its label. */
void trace_test(struct engine *engine, const struct variants *variants, struct variant *test);

/*
 * Models the test and a choice of the labelled variants, within about @budget CPU seconds. A
 * variant gets no model if the JIT compiled nothing for it, or if it behaved otherwise when traced.
 */
void trace_variants(struct engine *engine, const struct variants *variants, double budget);

#endif
