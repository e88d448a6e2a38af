// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/hearing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/daemon.h"
#include "daemon/errand.h"
#include "daemon/ledger.h"
#include "daemon/scribe.h"
#include "policy/stop.h"
#include "record/core.h"

/* How long a crash handler may take over its report, and how many crashes it must outlive. */
enum {
	DYING_MS = 60000,
	OUTLIVED_TO_TRUST = 3
};

void hearing_set_deadline(struct hearing *hearing, uint64_t ms)
{
	hearing->deadline_ms = hearing->info.began_ns / 1000000 + ms;
	module_set_deadline(hearing->incident, ms);
}

static void set_verdict(struct report *report, enum verdict verdict, const char *reason)
{
	report->verdict = verdict;
	snprintf(report->reason, sizeof(report->reason), "%s", reason);
}

/* The kernel's word on what happened counts above the worker's. */
static void close_incident(struct hearing *hearing, struct report *report)
{
	struct reprieve_status status = { 0 };

	module_decline(hearing->incident);
	module_status(hearing->incident, &status);
	report->pause_ns = status.pause_ns;
	if (status.outcome == REPRIEVE_RESUMED && report->verdict != VERDICT_RESUME)
		set_verdict(report, VERDICT_RESUME, "its worker failed before it said how");
	else if (status.outcome == REPRIEVE_EXPIRED)
		set_verdict(report, VERDICT_DECLINE, "the deadline passed");
	else if (status.outcome == REPRIEVE_KILLED)
		set_verdict(report, VERDICT_DECLINE, "the process was killed while it was frozen");
	else if (status.outcome == REPRIEVE_DECLINED && module_is_off() > 0)
		set_verdict(report, VERDICT_DECLINE, STOP_REASON);
	else if (status.outcome != REPRIEVE_RESUMED && report->verdict == VERDICT_RESUME)
		set_verdict(report, VERDICT_DECLINE, "the patch was not applied");
}

static void write_down(struct hearing *hearing, const struct report *report)
{
	json_object *record = record_make(&hearing->occasion, report);
	bool recovered = report->verdict == VERDICT_RESUME;

	if (hearing->patient)
		patient_note(hearing->patient, record);
	scribe_record(record, recovered ? hearing->core : -1,
		      recovered ? hearing->settings.after_recovery : "");
	if (recovered)
		hearing->core = -1;
}

static void refuse(struct hearing *hearing, const char *reason)
{
	struct report report = { 0 };

	set_verdict(&report, VERDICT_DECLINE, reason);
	close_incident(hearing, &report);
	if (hearing->settings.engine.mode != MODE_OFF)
		write_down(hearing, &report);
}

static void trust(struct hearing *hearing)
{
	hearing->patient->history = (struct history){ hearing->info.signo, hearing->info.handler };
	module_trust(reprieved.module, &hearing->info);
}

/* Whether the last incident of this process has settled this one too. */
static bool is_settled(struct hearing *hearing)
{
	const struct reprieve_info *info = &hearing->info;
	struct history *history = &hearing->patient->history;

	/* It was frozen before the gate had learnt. */
	if (info->handler && info->handler == history->trusted_handler &&
	    info->signo == history->trusted_signo)
		return true;
	if (!history->fatal_signo)
		return false;
	/* A fresh fault for the handler: it copes, in a way that trials cannot see. */
	if (info->handler && info->code > 0) {
		if (++history->outlived < OUTLIVED_TO_TRUST)
			return false;
		trust(hearing);
		return true;
	}
	/* The handler raises the signal again, aborts, or returns to the fault. */
	return clock_ms() < history->fatal_ms + DYING_MS ||
	       (info->signo == history->fatal_signo && info->code <= 0 && !info->handler);
}

/* Returns whether it took from the budget. */
static bool write_order(struct hearing *hearing)
{
	const struct settings *settings = &hearing->settings;
	struct order *order = &hearing->order;
	bool claimed;

	order->settings = settings->engine;
	order->trusted |= !!hearing->patient->history.trusted_handler;
	order->repairer = hearing->patient->history.repairer;
	order->has_counters = reprieved.has_counters;
	hearing->occasion.no_core = core_refusal(&order->subject, settings);
	order->wants_core = !hearing->occasion.no_core;
	if (settings->engine.mode != MODE_RECOVER || module_veto(hearing->info.flags))
		return false;

	pthread_mutex_lock(&reprieved.lock);
	claimed =
		budget_claim(&reprieved.budget, &order->subject, settings, clock_ms(), order->veto);
	pthread_mutex_unlock(&reprieved.lock);
	hearing->occasion.over_budget = !claimed;
	for (int fault = 0; claimed && fault < FAULT_COUNT; fault++)
		if (*settings->handlers[fault])
			order->bound_faults |= BIT(fault);
	return claimed;
}

static void decide(struct hearing *hearing, const struct worker *worker, const char **trouble)
{
	struct report *report = &hearing->note->report;
	bool claimed = write_order(hearing);

	*trouble = hearing_consult(hearing, worker);
	if (*trouble) {
		memset(report, 0, sizeof(*report));
		set_verdict(report, VERDICT_DECLINE, *trouble);
	}
	close_incident(hearing, report);
	if (claimed && report->verdict != VERDICT_RESUME) {
		pthread_mutex_lock(&reprieved.lock);
		budget_refund(&reprieved.budget, &hearing->order.subject);
		pthread_mutex_unlock(&reprieved.lock);
	}
}

/* Returns the verdict. Trials need time, so a worker must be free before the last quarter. */
static enum verdict hear(struct hearing *hearing)
{
	uint64_t latest_ms = hearing->deadline_ms - hearing->settings.engine.deadline_ms / 4;
	struct subject *subject = &hearing->order.subject;
	const char *trouble = "the daemon is out of memory";
	struct worker *worker = NULL;

	/* Its user may have subverted that user's worker, and must not get to read this memory. */
	if (hearing->info.flags & REPRIEVE_SETID) {
		refuse(hearing, module_veto(REPRIEVE_SETID));
		return VERDICT_DECLINE;
	}
	subject_complete(subject);
	hearing->order.main_process = subject_is_main(subject);
	hearing->note = malloc(sizeof(*hearing->note));
	if (hearing->note)
		worker = pool_take(subject, hearing->incident, latest_ms, &trouble);
	if (!worker) {
		refuse(hearing, trouble);
		return VERDICT_DECLINE;
	}
	decide(hearing, worker, &trouble);
	pool_return(worker, !trouble);
	if (hearing->note->report.verdict != VERDICT_DELIVER)
		write_down(hearing, &hearing->note->report);
	return hearing->note->report.verdict;
}

static void remember(struct hearing *hearing, enum verdict verdict)
{
	struct history *history = &hearing->patient->history;

	if (verdict == VERDICT_DELIVER) {
		trust(hearing);
		history->repairer = hearing->note->repairer;
	} else if (verdict == VERDICT_RESUME) {
		history->fatal_signo = history->outlived = 0;
		if (hearing->settings.restart)
			errand_restart(hearing->patient, &hearing->order.subject,
				       &hearing->settings);
	} else {
		history->fatal_signo = hearing->info.signo;
		history->fatal_ms = clock_ms();
	}
}

void hearing_run(struct hearing *hearing, bool has_room)
{
	static const char no_room[] = "too many crashes at once";
	struct patient *patient = hearing->patient;
	enum verdict verdict = VERDICT_DECLINE;

	/* Or a JVM that is to be left alone would stop at each of its null checks. */
	if (hearing->settings.engine.mode == MODE_OFF)
		module_trust(reprieved.module, &hearing->info);
	if (!patient ||
	    !patient_enter(patient, &hearing->info, has_room ? hearing->deadline_ms : 0)) {
		refuse(hearing, has_room ? "its last crash was still being looked into" : no_room);
		return;
	}
	if (is_settled(hearing)) {
		module_decline(hearing->incident);
	} else {
		if (has_room)
			verdict = hear(hearing);
		else
			refuse(hearing, no_room);
		remember(hearing, verdict);
	}
	patient_leave(patient);
	if (verdict == VERDICT_RESUME)
		ledger_save();
}
