// SPDX-License-Identifier: GPL-2.0-only
#include "cli/run.h"

static void prepare(void *data)
{
	engine_init();
}

static enum verdict decide(void *data, struct incident *in, const struct tracer_subject *who)
{
	static struct report report;
	struct run *run = data;
	struct engine_hooks hooks = { 0 };
	int stream = notice_open(&run->notices, in);

	engine_run(in, &run->settings.engine, &hooks, &report);
	notice_incident(&run->notices, stream, who, in->handled, &report);
	return report.verdict;
}

static void let_go(void *data, const struct tracer_subject *who, const char *why)
{
	struct run *run = data;

	if (!run->notices.quiet)
		notice_unprotected(&run->notices, who, why);
}

static void command_gone(void *data)
{
	struct run *run = data;

	notice_withdraw(&run->notices);
}

struct tracer_client run_client(struct run *run)
{
	return (struct tracer_client){ .data = run,
				       .prepare = prepare,
				       .decide = decide,
				       .let_go = let_go,
				       .command_gone = command_gone };
}
