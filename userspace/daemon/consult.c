// SPDX-License-Identifier: GPL-2.0-only
/* The daemon's side of the talk with a worker. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/daemon.h"
#include "daemon/hearing.h"
#include "daemon/sandbox.h"
#include "record/core.h"
#include "trial/counter.h"

/* Symbols are looked up after the task has been let go, and so may be after the deadline. */
enum {
	REPORT_GRACE_MS = 2000
};

static uint64_t report_due_ms(const struct hearing *hearing)
{
	return hearing->deadline_ms +
	       MAX(REPORT_GRACE_MS, hearing->settings.engine.deadline_ms / 4);
}

/* Later than we would give up on it, so that it ends by this only if we are stopped too. */
static uint64_t lease_ms(const struct hearing *hearing)
{
	return report_due_ms(hearing) + REPORT_GRACE_MS / 2 +
	       (hearing->order.bound_faults ? hearing->settings.handler_deadline_ms : 0);
}

static bool is_instance(const struct worker *worker, pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return pid > 0 && !stat(path, &status) && status.st_uid == SANDBOX_FIRST_UID + worker->pid;
}

static int serve_counter(const struct note *note, const struct worker *worker)
{
	int fd = is_instance(worker, note->instance) ? counter_open(note->instance, note->period) :
						       -1;
	/* Asked again, since the pid could have passed to another process in between. */
	int granted = is_instance(worker, note->instance) ? fd : -1;
	int err =
		protocol_send(worker->socket, &(struct reply){ 0 }, sizeof(struct reply), granted);

	if (fd >= 0)
		close(fd);
	return err;
}

/* The handler's time is its own: the deadline moves by as much as it takes. */
static int serve_fault(struct hearing *hearing, const struct worker *worker)
{
	uint64_t allowed_ms = hearing->deadline_ms - hearing->info.began_ns / 1000000;
	struct report *report = &hearing->note->report;
	uint64_t asked_ms = clock_ms();
	struct reply reply = { 0 };

	if (!(hearing->order.bound_faults & BIT(report->fault)))
		return -EPERM;
	hearing->order.bound_faults = 0;
	hearing_set_deadline(hearing, allowed_ms + hearing->settings.handler_deadline_ms);
	reply.answer = record_ask_handler(&hearing->occasion, &hearing->settings, report);
	hearing_set_deadline(hearing, allowed_ms + clock_ms() - asked_ms);
	snprintf(reply.reason, sizeof(reply.reason), "%s", report->reason);
	return protocol_send(worker->socket, &reply, sizeof(reply), -1);
}

static bool is_core(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	return seals >= 0 && (seals & F_SEAL_GROW) && !fstat(fd, &status) &&
	       status.st_size <= CORE_MAX_BYTES;
}

static const char *next_note(struct hearing *hearing, const struct worker *worker)
{
	int left = clock_left(report_due_ms(hearing));
	struct pollfd ready = { .fd = worker->socket, .events = POLLIN };
	struct note *note = hearing->note;
	ssize_t size;
	bool sound;
	int fd;

	if (!left || TEMP_FAILURE_RETRY(poll(&ready, 1, left)) <= 0)
		return "its worker did not answer";
	size = protocol_receive(worker->socket, note, sizeof(*note), &fd);
	sound = size > 0 && note_unpack(note, size);
	if (sound && fd >= 0 && note->kind == NOTE_REPORT && hearing->order.wants_core &&
	    is_core(fd))
		hearing->core = fd;
	else if (fd >= 0)
		close(fd);
	return sound ? NULL : size > 0 ? "its worker made no sense" : "its worker died";
}

const char *hearing_consult(struct hearing *hearing, const struct worker *worker)
{
	const struct note *note = hearing->note;
	int err;

	hearing->order.lease_ms = lease_ms(hearing);
	err = protocol_send(worker->socket, &hearing->order, sizeof(hearing->order),
			    hearing->incident);
	while (!err) {
		const char *trouble = next_note(hearing, worker);

		if (trouble || note->kind == NOTE_REPORT)
			return trouble;
		if (note->kind == NOTE_COUNTER)
			err = serve_counter(note, worker);
		else if (note->kind == NOTE_FAULT)
			err = serve_fault(hearing, worker);
	}
	return err == -EPIPE || err == -ECONNRESET ? "its worker died" : "its worker made no sense";
}
