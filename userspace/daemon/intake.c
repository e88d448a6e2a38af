// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/intake.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/hearing.h"
#include "daemon/sandbox.h"
#include "daemon/scribe.h"
#include "record/field.h"

enum {
	INCIDENTS_AT_A_TIME = 64
};

static const struct share limit = { .total = 256, .user = 128, .cgroup = 32 };

static LIST_HEAD(, hearing) hearings;

static struct share usage(struct party party)
{
	struct share used = { 0 };

	for (struct hearing *other = LIST_FIRST(&hearings); other; other = LIST_NEXT(other, link))
		share_count(&used, other->party, party);
	return used;
}

unsigned int intake_pending(void)
{
	struct share used;

	pthread_mutex_lock(&reprieved.lock);
	used = usage((struct party){ 0 });
	pthread_mutex_unlock(&reprieved.lock);
	return used.total;
}

/* Lists @hearing in any case, and returns whether it is within the limits. */
static bool admit(struct hearing *hearing)
{
	bool room;

	pthread_mutex_lock(&reprieved.lock);
	room = share_allows(usage(hearing->party), limit);
	LIST_INSERT_HEAD(&hearings, hearing, link);
	pthread_mutex_unlock(&reprieved.lock);
	return room;
}

static void finish(struct hearing *hearing)
{
	if (hearing->patient)
		patient_put(hearing->patient);
	if (hearing->core >= 0)
		close(hearing->core);
	close(hearing->incident);
	pthread_mutex_lock(&reprieved.lock);
	LIST_REMOVE(hearing, link);
	pthread_mutex_unlock(&reprieved.lock);
	free(hearing->note);
	free(hearing);
}

static void *run(void *hearing)
{
	hearing_run(hearing, true);
	finish(hearing);
	return NULL;
}

static void name_subject(struct subject *subject, const char *comm, const char *cgroup,
			 uint64_t start_ns)
{
	subject->start = start_ns / (1000000000 / sysconf(_SC_CLK_TCK));
	snprintf(subject->name, sizeof(subject->name), "%.16s", comm);
	snprintf(subject->cgroup, sizeof(subject->cgroup), "%s", cgroup);
	subject_name_unit(subject);
}

static void describe(struct hearing *hearing, const struct module_task *task)
{
	const struct reprieve_info *info = &task->info;
	struct subject *subject = &hearing->order.subject;
	struct settings *settings = &hearing->settings;

	hearing->info = *info;
	hearing->order.trusted = task->trusted;
	subject->pid = info->pid;
	subject->parent = info->parent;
	subject->uid = info->uid;
	subject->gid = info->gid;
	subject->dumpable = (info->flags & REPRIEVE_DUMPABLE) && info->uid == info->euid;
	subject->core_limit = info->core_limit;
	snprintf(subject->program, sizeof(subject->program), "%s", task->names.exe);
	name_subject(subject, info->comm, task->names.cgroup, info->start_ns);
	hearing->party = party_of(subject);

	rule_label(rules_resolve(&reprieved.rules, subject, settings, NULL), hearing->rule);
	hearing->occasion =
		(struct occasion){ subject,	"module",   hearing->rule, settings->engine.mode,
				   info->signo, info->code, info->address };
}

static void take(int incident, const struct module_task *task)
{
	struct hearing *hearing = calloc(1, sizeof(*hearing));
	bool room;

	if (hearing)
		describe(hearing, task);
	if (sandbox_owns(task->info.uid))
		log_line(
			LOG_ERR,
			"worker %d crashed with signal %d, code %d, at address %#llx; please report this",
			task->info.pid, task->info.signo, task->info.code, task->info.address);
	if (!hearing || sandbox_owns(task->info.uid)) {
		module_decline(incident);
		close(incident);
		free(hearing);
		return;
	}
	hearing->incident = incident;
	hearing->core = -1;
	hearing_set_deadline(hearing, hearing->settings.engine.deadline_ms);
	hearing->patient = patient_get(&task->info);
	room = admit(hearing) && hearing->settings.engine.mode != MODE_OFF;
	if (!room || !hearing->patient || daemon_thread(run, hearing)) {
		hearing_run(hearing, false);
		finish(hearing);
	}
}

void intake_incidents(void)
{
	struct module_task task;

	for (int i = 0; i < INCIDENTS_AT_A_TIME; i++) {
		int incident = module_next(reprieved.module, &task);

		if (incident < 0)
			return;
		take(incident, &task);
	}
}

static const char *why_unheard(const struct module_event *event)
{
	if (event->held)
		return "the daemon did not get to it in time";
	if (event->traced)
		return "it was being traced, by a debugger or by `reprieve run`";
	if (event->signo == SIGSYS)
		return "its seccomp filter killed it";
	if (event->code <= 0)
		return "the signal came from another process, or is not one of a crash";
	return "the kernel could not hold the task for this signal";
}

/* A crash that was never heard counts too: an operator weighs what was saved against it. */
static void record_unheard(const struct module_event *event)
{
	struct subject subject = { .pid = event->pid, .uid = event->uid, .dumpable = true };
	struct occasion occasion = { &subject, "module", .signo = event->signo,
				     .code = event->code };
	char fate[RECORD_MAX_FATE], rule[RULE_MAX_LABEL];
	static struct report report;
	struct settings settings;
	json_object *record;

	name_subject(&subject, event->comm, event->cgroup, event->start_ns);
	occasion.rule =
		rule_label(rules_resolve(&reprieved.rules, &subject, &settings, NULL), rule);
	occasion.mode = settings.engine.mode;
	if (occasion.mode == MODE_OFF || module_is_off() > 0)
		return;
	snprintf(report.reason, sizeof(report.reason), "%s", why_unheard(event));
	record = record_make(&occasion, &report);
	field_set_text(record, "fate", record_fate(event->signo, fate));
	scribe_record(record, -1, "");
}

static void handle_event(void *unused, const struct module_event *event)
{
	if (event->kind == MODULE_EXITED)
		patient_exited(event);
	else if (event->kind == MODULE_DUMPED && !sandbox_owns(event->uid) &&
		 !patient_explains(event))
		record_unheard(event);
}

void intake_events(void)
{
	module_read_events(reprieved.module, handle_event, NULL);
}
