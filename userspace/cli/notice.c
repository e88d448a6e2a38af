// SPDX-License-Identifier: GPL-2.0-only
#include "cli/notice.h"

#include <fcntl.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "record/text.h"

enum {
	/* No tracee is served while we wait for a stream that is full. */
	PATIENCE_MS = 250,
};

/* A notice is composed whole, so that the program's own output does not land inside it. */
struct draft {
	FILE *out;
	char *text;
	size_t size;
	const char *line_end;
	int fd;
};

static bool draft_begin(struct draft *draft, int fd)
{
	struct termios terminal;
	bool raw = !tcgetattr(fd, &terminal) && (~terminal.c_oflag & (OPOST | ONLCR));

	*draft = (struct draft){ .line_end = raw ? "\r\n" : "\n", .fd = fd };
	draft->out = open_memstream(&draft->text, &draft->size);
	return draft->out;
}

#define say(draft, format, ...) \
	fprintf((draft)->out, "reprieve: " format "%s", ##__VA_ARGS__, (draft)->line_end)

static void draft_send(struct draft *draft)
{
	struct pollfd stream = { draft->fd, POLLOUT };
	size_t sent = 0;

	fclose(draft->out);
	while (sent < draft->size && poll(&stream, 1, PATIENCE_MS) > 0) {
		size_t left = draft->size - sent;
		ssize_t done =
			write(draft->fd, draft->text + sent, left < PIPE_BUF ? left : PIPE_BUF);

		if (done <= 0)
			break;
		sent += done;
	}
	free(draft->text);
}

static const char *place_of(const struct report_frame *frame, char *out, size_t size)
{
	const char *file = basename(frame->file);

	if (*frame->function)
		snprintf(out, size, "%s (%s+%#" PRIx64 ")", frame->function, file, frame->offset);
	else if (*file)
		snprintf(out, size, "%s+%#" PRIx64, file, frame->offset);
	else
		snprintf(out, size, "code at %#" PRIx64, frame->pc);
	return out;
}

#define PLACE_OF(frame) place_of(frame, (char[TEXT_MAX]){ 0 }, TEXT_MAX)

static const struct report_frame *culprit_of(const struct report *report)
{
	if (!report->frame_count)
		return NULL;
	return &report->frames[report->culprit < report->frame_count ? report->culprit : 0];
}

/* What was done or would have been, or NULL. An operator's handler leaves only a reason. */
static const char *action_of(const struct report *report)
{
	if (report->verdict != VERDICT_RESUME && report->verdict != VERDICT_OBSERVE)
		return NULL;
	return report->candidate_count ? report->candidates[0].action : report->reason;
}

static void say_details(struct draft *draft, const struct report *report)
{
	for (unsigned int i = 0; i < report->frame_count; i++)
		say(draft, "  #%-2u %s", i, TEXT(PLACE_OF(&report->frames[i])));
	if (report->depth > report->frame_count)
		say(draft, "  and %u more frames", report->depth - report->frame_count);
	for (unsigned int i = 0; i < report->candidate_count; i++) {
		const struct report_candidate *it = &report->candidates[i];

		say(draft, "  %-8s %-7s %s: %s (%d), d=%u s=%" PRIu64 " c=%u; %s",
		    grade_names[it->grade], strategy_names[it->strategy], TEXT(it->action),
		    ending_names[it->ending], it->status, it->discarded, it->steps, it->completed,
		    it->reason ?: "");
	}
	say(draft, "  paused for %.2f ms", report->pause_ns / 1e6);
}

static void say_incident(struct draft *draft, const struct tracer_subject *who, bool handled,
			 const struct report *report)
{
	const struct report_frame *culprit = culprit_of(report);
	const char *hung_up = report->hung_up >= 0 ? ", and hang up on the client" : "";

	say(draft, "%s[%d]: %s%s%s", TEXT(who->name), who->pid, fault_phrases[report->fault],
	    culprit ? " in " : "", culprit ? TEXT(PLACE_OF(culprit)) : "");
	if (report->verdict == VERDICT_RESUME)
		say(draft, "recovered: %s%s. It is wise to save your work and restart.",
		    TEXT(action_of(report)), hung_up);
	else if (report->verdict == VERDICT_OBSERVE)
		say(draft, "not recovered, as the mode is observe. The way out would be: %s%s",
		    TEXT(action_of(report)), hung_up);
	else if (report->verdict == VERDICT_DELIVER)
		say(draft, "delivered: the program's own handler deals with it");
	else
		say(draft, "not recovered%s: %s", handled ? ", and left to its own handler" : "",
		    TEXT(report->reason));
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text && *text ? text_json(text) : NULL);
}

static void add_number(struct json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

static struct json_object *json_begin(const char *verdict, const struct tracer_subject *who,
				      const char *reason)
{
	struct json_object *line = json_object_new_object();

	add_text(line, "source", "reprieve");
	add_text(line, "verdict", verdict);
	add_text(line, "name", who->name);
	add_number(line, "pid", who->pid);
	add_text(line, "reason", reason);
	return line;
}

static void json_end(struct draft *draft, struct json_object *line)
{
	int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(draft->out, "%s%s", json_object_to_json_string_ext(line, flags), draft->line_end);
	json_object_put(line);
}

static void json_incident(struct draft *draft, const struct tracer_subject *who,
			  const struct report *report)
{
	struct json_object *line = json_begin(verdict_names[report->verdict], who, report->reason);
	const struct report_frame *culprit = culprit_of(report);

	add_text(line, "fault", fault_names[report->fault]);
	add_text(line, "where", culprit ? PLACE_OF(culprit) : NULL);
	add_text(line, "action", action_of(report));
	add_number(line, "pause_us", report->pause_ns / 1000);
	json_end(draft, line);
}

void notice_incident(const struct notices *notices, int fd, const struct tracer_subject *who,
		     bool handled, const struct report *report)
{
	struct draft draft;

	if (fd < 0)
		return;
	if ((report->verdict != VERDICT_DELIVER || notices->verbose) && draft_begin(&draft, fd)) {
		if (notices->json)
			json_incident(&draft, who, report);
		else
			say_incident(&draft, who, handled, report);
		if (notices->verbose && !notices->json)
			say_details(&draft, report);
		draft_send(&draft);
	}
	if (fd != STDERR_FILENO)
		close(fd);
}

void notice_unprotected(const struct notices *notices, const struct tracer_subject *who,
			const char *why)
{
	struct draft draft;

	if (!draft_begin(&draft, STDERR_FILENO))
		return;
	if (notices->json)
		json_end(&draft, json_begin("unprotected", who, why));
	else
		say(&draft, "%s[%d] %s", TEXT(who->name), who->pid, why);
	draft_send(&draft);
}

void notice_withdraw(struct notices *notices)
{
	/* Nobody waits for the end of a file, or of the journal's stream. */
	if (fstat(STDERR_FILENO, &notices->stream) || S_ISREG(notices->stream.st_mode) ||
	    (S_ISSOCK(notices->stream.st_mode) && getenv("JOURNAL_STREAM")))
		return;
	/* The tracer's standard output is /dev/null. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	notices->withdrawn = true;
}

int notice_open(const struct notices *notices, struct incident *in)
{
	struct stat stream;
	int fd;

	if (notices->quiet)
		return -1;
	if (!notices->withdrawn)
		return STDERR_FILENO;
	/* Whatever else a daemon has put there, a client's socket perhaps, is not ours to write. */
	fd = in->ops->borrow(in, STDERR_FILENO);
	if (fd < 0 || (!fstat(fd, &stream) && stream.st_dev == notices->stream.st_dev &&
		       stream.st_ino == notices->stream.st_ino))
		return fd;
	close(fd);
	return -1;
}
