// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backend/module/worker.h"
#include "base/alarm.h"
#include "daemon/log.h"
#include "daemon/protocol.h"
#include "daemon/sandbox.h"
#include "record/core.h"

struct shift {
	int socket, core;
	/*
	 * A worker holds duplicates of the task's descriptors. If it were stopped, and the daemon
	 * too, they would keep a dead program's connections open, its port bound and its files locked.
	 */
	struct alarm lease;
	struct core_sites sites;
	struct order order;
	struct note note;
};

/* Returns the descriptor that came with @reply, or -1. */
static int ask(struct shift *shift, size_t size, struct reply *reply)
{
	int fd;

	if (protocol_send(shift->socket, &shift->note, size, -1) ||
	    protocol_receive(shift->socket, reply, sizeof(*reply), &fd) != sizeof(*reply))
		exit(EXIT_FAILURE);
	return fd;
}

static enum answer on_fault(void *data, struct incident *in, struct report *report)
{
	struct shift *shift = data;
	struct reply reply;

	if (!(shift->order.bound_faults & BIT(report->fault)))
		return ANSWER_GO_ON;
	shift->note.kind = NOTE_FAULT;
	memmove(&shift->note.report, report, sizeof(*report));
	ask(shift, sizeof(shift->note), &reply);
	if (reply.answer != ANSWER_GO_ON)
		snprintf(report->reason, sizeof(report->reason), "%s", reply.reason);
	return reply.answer;
}

static int open_counter(void *data, pid_t instance, uint64_t period)
{
	struct shift *shift = data;
	struct reply reply;

	if (!shift->order.has_counters)
		return -1;
	shift->note.kind = NOTE_COUNTER;
	shift->note.instance = instance;
	shift->note.period = period;
	return ask(shift, offsetof(struct note, report), &reply);
}

static bool wants_pages(void *data, uint64_t site)
{
	struct shift *shift = data;

	return shift->order.wants_core && !core_sites_have(&shift->sites, site);
}

static void before_resume(void *data, struct incident *in, const struct report *report)
{
	struct shift *shift = data;

	shift->core = core_make(in, &shift->order.subject, report, false);
}

static void decide(struct shift *shift, int fd)
{
	const struct engine_hooks hooks = { .data = shift,
					    .unannounced = true,
					    .on_fault = on_fault,
					    .wants_pages = wants_pages,
					    .before_resume = before_resume,
					    .open_counter = open_counter };
	const struct order *order = &shift->order;
	struct report *report = &shift->note.report;
	struct incident *in;
	int err = module_incident_open(fd, &in);

	if (err) {
		memset(report, 0, sizeof(*report));
		snprintf(report->reason, sizeof(report->reason), "the task cannot be read: %s",
			 strerror(-err));
		return;
	}
	in->trusted = order->trusted;
	in->repairer = order->repairer;
	in->main_process = order->main_process;
	in->over_budget = *order->veto ? order->veto : NULL;
	engine_run(in, &order->settings, &hooks, report);
	shift->note.repairer = in->repairer;
	/* The reason that a candidate has may point into the incident. */
	note_pack(&shift->note);
	module_incident_close(in);
}

static int serve(struct shift *shift)
{
	ssize_t size;
	int fd, err;

	size = protocol_receive(shift->socket, &shift->order, sizeof(shift->order), &fd);
	if (size != sizeof(shift->order))
		return -EPIPE;
	err = alarm_set(&shift->lease, shift->order.lease_ms);
	if (err)
		return err;
	shift->core = -1;
	decide(shift, fd);
	alarm_set(&shift->lease, 0);
	shift->note.kind = NOTE_REPORT;
	err = protocol_send(shift->socket, &shift->note, sizeof(shift->note), shift->core);
	if (shift->core >= 0) {
		if (shift->note.report.verdict == VERDICT_RESUME)
			core_sites_add(&shift->sites, shift->note.report.site);
		close(shift->core);
	}
	return err;
}

int worker_main(void)
{
	static struct shift shift;
	int null = open("/dev/null", O_RDWR), err;

	prctl(PR_SET_NAME, WORKER_NAME);
	shift.socket = dup(STDOUT_FILENO);
	shift.lease.signo = SIGKILL;
	engine_init();
	sandbox_enter();
	err = module_worker_prepare();
	if (err) {
		log_line(LOG_ERR, "a worker cannot trace its own child: %s; see `reprieve doctor`",
			 strerror(-err));
		return EXIT_FAILURE;
	}
	/* From here on, what it might write to a log or a terminal cannot be trusted. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	shift.note.kind = NOTE_READY;
	err = protocol_send(shift.socket, &shift.note, offsetof(struct note, report), -1);
	while (!err && !serve(&shift))
		err = module_worker_prepare();
	return EXIT_SUCCESS;
}
