// SPDX-License-Identifier: GPL-2.0-only
#include "engine/engine.h"

#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "context/fault.h"
#include "engine/explain.h"
#include "strategy/profile.h"
#include "strategy/strategy.h"
#include "trial/handler.h"

struct job {
	struct context context;
	struct search search;
	struct patch patch;
	const struct engine_hooks *hooks;
	struct report *report;
};

static void (*const searches[RANKING_COUNT])(struct search *) = {
	[RANKING_EVIDENCE] = search_by_evidence,
	[RANKING_PAPER] = search_by_paper,
	[RANKING_CONSERVATIVE] = search_conservatively,
};

void engine_init(void)
{
	profiles_load();
}

static enum verdict because(struct job *job, enum verdict verdict, const char *reason)
{
	snprintf(job->report->reason, sizeof(job->report->reason), "%s", reason);
	return verdict;
}

static enum answer ask_operator(struct job *job)
{
	const struct engine_hooks *hooks = job->hooks;
	uint64_t began = monotonic_ns();
	enum answer answer;

	if (!hooks->on_fault || job->search.settings->mode != MODE_RECOVER)
		return ANSWER_GO_ON;
	explain_frames(&job->context, job->report);
	answer = hooks->on_fault(hooks->data, job->context.incident, job->report);
	job->search.trials.deadline_ns += monotonic_ns() - began;
	job->patch.regs = job->context.thread.regs;
	job->patch.blocked = job->context.thread.blocked;
	job->patch.loan_count = job->patch.write_count = 0;
	return answer;
}

static enum verdict choose(struct job *job)
{
	const struct engine_settings *settings = job->search.settings;
	const struct engine_hooks *hooks = job->hooks;
	struct context *context = &job->context;
	struct report *report = job->report;
	struct candidate *best;

	/* Whether an abort leads back to a terminal is for the trials to show. */
	if (!(settings->faults & BIT(context->fault)) &&
	    (context->fault != FAULT_ABORT || settings->faults != FAULTS_DEFAULT ||
	     settings->ranking != RANKING_EVIDENCE)) {
		snprintf(
			report->reason, sizeof(report->reason),
			"faults of the kind \"%s\" are not recovered unless the faults setting names them",
			fault_names[context->fault]);
		return VERDICT_DECLINE;
	}
	searches[settings->ranking](&job->search);
	best = job->search.best;
	if (best && hooks->unannounced && settings->ranking == RANKING_EVIDENCE)
		search_announce(&job->search);
	if (!best || !plan_lower(context, &best->plan, &job->patch, &(unsigned int){ 0 }))
		return because(job, VERDICT_DECLINE, explain_failure(&job->search));
	report->hung_up = best->plan.hangs_up ? best->plan.client : -1;
	if (settings->mode != MODE_RECOVER)
		return because(job, VERDICT_OBSERVE, best->reason);
	if (hooks->wants_pages && hooks->before_resume &&
	    hooks->wants_pages(hooks->data, report->site)) {
		explain_pages(context, report);
		hooks->before_resume(hooks->data, context->incident, report);
	}
	return because(job, VERDICT_RESUME, best->reason);
}

/* The memory of a task that has ended cannot be read, which looks like a bad jump or stack. */
static bool has_ended(struct incident *in)
{
	struct mapping *mappings;
	int count = in->ops->mappings(in, &mappings);

	if (count >= 0)
		free(mappings);
	return count <= 0;
}

/*
 * A handler that was trusted to repair faults may have given up on one, which lies under its frame.
 * The frame need not tell which signal it is for, so the fault is made to happen again.
 */
static const char *classify(struct job *job)
{
	struct context *context = &job->context;
	struct thread thread;
	siginfo_t fault;

	if (context->incident->trusted && !context->incident->veto &&
	    context_interrupted(context, &thread) &&
	    trial_faults(&job->search.trials, &thread, &fault))
		context_move(context, &thread, &fault);
	return fault_classify(context);
}

static enum verdict decide(struct job *job)
{
	struct context *context = &job->context;
	struct incident *in = context->incident;
	const char *refusal = classify(job);
	enum answer answer;

	job->report->fault = context->fault;
	job->report->site = context_site(context);
	if (in->veto)
		return because(job, VERDICT_DECLINE, in->veto);
	if (in->handled && context->signo == in->signo &&
	    trial_handler(&job->search.trials) == HANDLING_REPAIRS) {
		if (trials_are_late(&job->search.trials))
			return because(job, VERDICT_DECLINE, explain_failure(&job->search));
		return because(job, VERDICT_DELIVER, "the program's own handler repairs it");
	}
	if (in->over_budget)
		return because(job, VERDICT_DECLINE, in->over_budget);
	refusal = refusal ?: strategy_refusal(context);
	if (refusal && has_ended(in))
		refusal = "it was killed, or the deadline passed, while it was being examined";
	if (refusal)
		return because(job, VERDICT_DECLINE, refusal);
	context->lost_handler = trial_lost_handler(&job->search.trials);
	answer = ask_operator(job);
	if (answer != ANSWER_GO_ON)
		return answer == ANSWER_CONTINUE ? VERDICT_RESUME : VERDICT_DECLINE;
	return choose(job);
}

static void explain(struct job *job)
{
	explain_frames(&job->context, job->report);
	explain_candidates(&job->search, job->report);
}

void engine_run(struct incident *in, const struct engine_settings *settings,
		const struct engine_hooks *hooks, struct report *report)
{
	static const struct engine_hooks no_hooks;
	struct job *job = xmalloc(sizeof(*job));
	struct context *context = &job->context;
	int err = context_init(context, in);
	bool tells_first;

	memset(report, 0, offsetof(struct report, frames));
	report->candidate_count = report->page_count = 0;
	report->hung_up = -1;
	job->report = report;
	job->hooks = hooks ?: &no_hooks;
	search_init(&job->search, context, settings, job->hooks);
	report->verdict =
		err ? because(job, VERDICT_DECLINE, in->veto ?: "its memory cannot be read") :
		      decide(job);

	/* A duplicate would keep a socket or a lock alive after the task has closed it. */
	descriptors_deinit(&context->descriptors);
	tells_first = job->hooks->before_end && report->verdict != VERDICT_DELIVER;
	if (tells_first) {
		explain(job);
		job->hooks->before_end(job->hooks->data, report);
	}
	if (report->verdict == VERDICT_RESUME && in->ops->resume(in, &job->patch))
		report->verdict = because(job, VERDICT_DECLINE, "it could not be resumed in time");
	if (report->verdict != VERDICT_RESUME)
		in->ops->release(in);
	report->pause_ns = monotonic_ns() - in->began_ns;

	program_seal(&context->program);
	if (!tells_first)
		explain(job);
	context_deinit(context);
	free(job);
}
