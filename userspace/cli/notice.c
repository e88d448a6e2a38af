// SPDX-License-Identifier: GPL-2.0-only
#include "cli/notice.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "backend/ptrace/proc.h"
#include "base/text.h"
#include "record/field.h"
#include "record/record.h"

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

#define SHOWN(object, key) TEXT(field_text(object, key))

static void say_details(struct draft *draft, const json_object *record)
{
	json_object *stack = field_get(record, "stack");

	for_each_item(frame, stack)
		say(draft, "  #%-2zu %s+%s %s", frame_index,
		    TEXT(basename(field_text(frame, "file"))), field_text(frame, "offset"),
		    SHOWN(frame, "function"));
	if (field_number(record, "depth") > array_length(stack))
		say(draft, "  and %" PRIu64 " more frames",
		    field_number(record, "depth") - array_length(stack));
	for_each_item(it, field_get(record, "candidates"))
		say(draft, "  %-8s %-7s %s: %s (%d), d=%" PRIu64 " s=%" PRIu64 " c=%" PRIu64 "; %s",
		    field_text(it, "grade"), field_text(it, "strategy"), SHOWN(it, "action"),
		    field_text(it, "ending"), json_object_get_int(field_get(it, "status")),
		    field_number(it, "discarded"), field_number(it, "steps"),
		    field_number(it, "completed"), SHOWN(it, "reason"));
	say(draft, "  paused for %.2f ms", field_number(record, "pause_us") / 1e3);
}

static const char *advice(const json_object *record)
{
	const json_object *candidates = field_get(record, "candidates");
	const json_object *choice =
		array_length(candidates) ? json_object_array_get_idx(candidates, 0) : NULL;

	return field_is(choice, "ending", ending_names[ENDING_EXITS]) ?
		       "The program ends by its own error path" :
		       "It is wise to save your work and restart";
}

static void say_incident(struct draft *draft, const json_object *record, bool handled)
{
	const char *hung_up = field_get(record, "hung_up") ? ", and hang up on the client" : "";
	/* An operator's handler leaves only a reason. */
	const char *action = field_get(record, "action") ? "action" : "reason";
	char more[64] = "";

	if (field_get(record, "id"))
		snprintf(more, sizeof(more), " (reprieve info %s)", field_text(record, "id"));
	say(draft, "%s[%" PRIu64 "]: %s%s%s%s", SHOWN(record, "name"), field_number(record, "pid"),
	    record_phrase(record), field_get(record, "place") ? " in " : "", SHOWN(record, "place"),
	    more);
	if (field_is(record, "verdict", verdict_names[VERDICT_RESUME]))
		say(draft, "recovered: %s%s. %s.", SHOWN(record, action), hung_up, advice(record));
	else if (field_is(record, "verdict", verdict_names[VERDICT_OBSERVE]))
		say(draft, "not recovered, as the mode is observe; it would %s%s",
		    SHOWN(record, action), hung_up);
	else
		say(draft, "not recovered%s: %s", handled ? ", and left to its own handler" : "",
		    SHOWN(record, "reason"));
}

/* A line within PIPE_BUF reaches a log collector whole, so the long parts are for --verbose. */
static void say_json(struct draft *draft, json_object *record, bool verbose)
{
	json_object *line = json_object_new_object();

	field_set_text(line, "source", "reprieve");
	json_object_object_foreach(record, key, value)
		if (verbose || !json_object_is_type(value, json_type_array))
			field_set(line, key, json_object_get(value));
	fprintf(draft->out, "%s%s", text_serialize(line, 0), draft->line_end);
	json_object_put(line);
}

static void tell(const struct notice *notice, json_object *record)
{
	const struct notices *notices = notice->notices;
	bool declined = field_is(record, "verdict", verdict_names[VERDICT_DECLINE]);
	struct draft draft;

	if ((declined && notice->hushed && !notices->verbose) || !draft_begin(&draft, notice->fd))
		return;
	if (notices->json)
		say_json(&draft, record, notices->verbose);
	else
		say_incident(&draft, record, notice->handled);
	if (notices->verbose && !notices->json)
		say_details(&draft, record);
	draft_send(&draft);
}

static void foretell(void *data, json_object *record)
{
	struct notice *notice = data;

	snprintf(notice->foretold, sizeof(notice->foretold), "%s", field_text(record, "verdict"));
	tell(notice, record);
}

struct herald notice_herald(struct notice *notice)
{
	bool plain = !notice->notices->json && !notice->notices->verbose;

	return (struct herald){ plain && isatty(notice->fd) ? foretell : NULL, notice };
}

void notice_end(const struct notice *notice, json_object *record)
{
	if (notice->fd < 0)
		return;
	if (record && !field_is(record, "verdict", notice->foretold))
		tell(notice, record);
	if (notice->fd != STDERR_FILENO)
		close(notice->fd);
}

void notice_unprotected(const struct notices *notices, pid_t pid, const char *name, const char *why)
{
	struct draft draft;

	if (!draft_begin(&draft, STDERR_FILENO))
		return;
	if (notices->json) {
		json_object *line = json_object_new_object();

		field_set_number(line, "pid", pid);
		field_set_text(line, "name", name);
		field_set_text(line, "verdict", "unprotected");
		field_set_text(line, "reason", why);
		say_json(&draft, line, false);
		json_object_put(line);
	} else {
		say(&draft, "%s[%d] %s", TEXT(name), pid, why);
	}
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

static int stream_for(const struct notices *notices, struct incident *in)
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

static bool discards_errors(pid_t pid)
{
	char target[sizeof("/dev/null") + 1] = "";

	return readlink(PROC(pid, "fd/2"), target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, "/dev/null");
}

struct notice notice_begin(const struct notices *notices, struct incident *in, pid_t pid)
{
	return (struct notice){ notices, stream_for(notices, in), in->handled,
				!in->main_process && discards_errors(pid) };
}
