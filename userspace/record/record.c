// SPDX-License-Identifier: GPL-2.0-only
#include "record/record.h"

#include <ctype.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "policy/command.h"
#include "record/field.h"

static const char *best_grade(const struct report *report)
{
	return report->candidate_count ? grade_names[report->candidates[0].grade] : "";
}

/* Numbers in a reason may differ from one repeat to the next. */
static uint64_t hash_words(uint64_t hash, const char *text)
{
	while (*(text += strspn(text, " "))) {
		size_t length = strcspn(text, " ");

		if (!isdigit((unsigned char)*text))
			hash = hash_bytes(hash, text, length);
		text += length;
	}
	return hash;
}

/* Equal for the repeats of one crash that had the same outcome, which are counted together. */
static void record_id(const struct occasion *occasion, const struct report *report,
		      char id[RECORD_ID_SIZE])
{
	const struct subject *subject = occasion->subject;
	uint64_t numbers[] = { subject_owner(subject), subject->uid,   report->site,
			       report->verdict,	       occasion->mode, occasion->signo };
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		hash = hash_number(hash, numbers[i]);
	hash = hash_text(hash, occasion->backend);
	hash = hash_text(hash, *subject->program ? subject->program : subject->name);
	hash = hash_text(hash, *subject->unit ? subject->unit : subject->cgroup);
	hash = hash_text(hash, best_grade(report));
	if (report->verdict == VERDICT_DECLINE)
		hash = hash_words(hash, report->reason);
	snprintf(id, RECORD_ID_SIZE, "%010" PRIx64, (hash ^ hash << 24) >> 24);
}

static char *signal_name(int signo, char name[16])
{
	if (sigabbrev_np(signo))
		snprintf(name, 16, "SIG%s", sigabbrev_np(signo));
	else
		snprintf(name, 16, "%d", signo);
	return name;
}

static void add_process(json_object *record, const struct subject *subject)
{
	field_set_number(record, "pid", subject->pid);
	field_set_number(record, "process_start", subject->start);
	field_set_number(record, "uid", subject->uid);
	field_set_number(record, "owner", subject_owner(subject));
	field_set_text(record, "name", subject->name);
	field_set_text(record, "program", subject->program);
	field_set_text(record, "unit", subject->unit);
	field_set_text(record, "cgroup", subject->cgroup);
}

/* A function's name, or else the place in its file. */
static void add_culprit(json_object *record, const struct report_frame *frame)
{
	char place[sizeof(frame->file) + 24];

	if (*frame->function)
		snprintf(place, sizeof(place), "%s", frame->function);
	else if (*frame->file)
		snprintf(place, sizeof(place), "%s+0x%" PRIx64, basename(frame->file),
			 frame->offset);
	else
		snprintf(place, sizeof(place), "generated code");
	field_set_text(record, "place", place);
	field_set_text(record, "build_id", frame->build_id);
}

static void add_fault(json_object *record, const struct occasion *occasion,
		      const struct report *report)
{
	json_object *stack = json_object_new_array();
	char name[16];

	field_set_text(record, "signal", signal_name(occasion->signo, name));
	field_set(record, "signal_code", json_object_new_int(occasion->code));
	field_set_address(record, "address", occasion->code > 0 ? occasion->address : 0);
	field_set_text(record, "fault", report->frame_count ? fault_names[report->fault] : NULL);
	field_set_text(record, "place", NULL);
	field_set_text(record, "build_id", NULL);
	if (report->frame_count)
		add_culprit(
			record,
			&report->frames[report->culprit < report->frame_count ? report->culprit :
										0]);
	field_set_number(record, "depth", report->depth);
	field_set(record, "stack", stack);
	for (unsigned int i = 0; i < report->frame_count; i++) {
		const struct report_frame *frame = &report->frames[i];
		json_object *item = array_add_object(stack);

		field_set_address(item, "pc", frame->pc);
		field_set_text(item, "file", frame->file);
		field_set_address(item, "offset", frame->offset);
		field_set_text(item, "build_id", frame->build_id);
		field_set_text(item, "function", frame->function);
		field_set_address(item, "function_offset", frame->function_offset);
	}
}

static void add_candidates(json_object *record, const struct report *report)
{
	json_object *candidates = field_set(record, "candidates", json_object_new_array());

	for (unsigned int i = 0; i < report->candidate_count; i++) {
		const struct report_candidate *candidate = &report->candidates[i];
		json_object *item = array_add_object(candidates);

		field_set_text(item, "strategy", strategy_names[candidate->strategy]);
		field_set_text(item, "action", candidate->action);
		field_set_text(item, "grade", grade_names[candidate->grade]);
		field_set_text(item, "ending", ending_names[candidate->ending]);
		field_set(item, "status", json_object_new_int(candidate->status));
		field_set_number(item, "discarded", candidate->discarded);
		field_set_number(item, "steps", candidate->steps);
		field_set_number(item, "completed", candidate->completed);
		field_set_text(item, "reason", candidate->reason);
	}
}

static json_object *describe(const struct occasion *occasion, const struct report *report)
{
	json_object *record = json_object_new_object();

	field_set_number(record, "version", RECORD_VERSION);
	field_set_number(record, "time_us", clock_us(CLOCK_REALTIME));
	add_process(record, occasion->subject);
	field_set_text(record, "backend", occasion->backend);
	field_set_text(record, "mode", mode_names[occasion->mode]);
	field_set_text(record, "rule", occasion->rule);
	add_fault(record, occasion, report);
	return record;
}

enum answer record_ask_handler(const struct occasion *occasion, const struct settings *settings,
			       struct report *report)
{
	const char *command = settings->handlers[report->fault];
	json_object *question;
	enum answer answer;

	if (!*command)
		return ANSWER_GO_ON;
	question = describe(occasion, report);
	answer = command_ask(command, text_serialize(question, 0), settings->handler_deadline_ms,
			     report->reason, sizeof(report->reason));
	json_object_put(question);
	return answer;
}

json_object *record_make(const struct occasion *occasion, const struct report *report)
{
	json_object *record = describe(occasion, report);
	bool chosen = report->verdict != VERDICT_DECLINE && report->candidate_count;
	char id[RECORD_ID_SIZE];

	record_id(occasion, report, id);
	field_set_text(record, "id", id);
	field_set_text(record, "verdict", verdict_names[report->verdict]);
	field_set_text(record, "reason", report->reason);
	field_set_text(record, "action", chosen ? report->candidates[0].action : NULL);
	field_set_text(record, "grade", best_grade(report));
	field_set(record, "hung_up",
		  chosen && report->hung_up >= 0 ? json_object_new_int(report->hung_up) : NULL);
	field_set_number(record, "pause_us", report->pause_ns / 1000);
	field_set_text(record, "counter", counter_names[report->counter]);
	field_set_text(record, "fate",
		       report->verdict == VERDICT_RESUME ? FATE_RUNNING : FATE_SIGNALLED);
	field_set_flag(record, "over_budget", occasion->over_budget);
	field_set_text(record, "no_core", occasion->no_core);
	add_candidates(record, report);
	return record;
}

char *record_fate(int status, char fate[RECORD_MAX_FATE])
{
	char name[16];

	if (WIFSIGNALED(status))
		snprintf(fate, RECORD_MAX_FATE, "killed by %s%s",
			 signal_name(WTERMSIG(status), name),
			 WCOREDUMP(status) ? ", core dumped" : "");
	else
		snprintf(fate, RECORD_MAX_FATE, "exited with status %d", WEXITSTATUS(status));
	return fate;
}

const char *record_phrase(const json_object *record)
{
	for (int fault = 0; fault < FAULT_COUNT; fault++)
		if (field_is(record, "fault", fault_names[fault]))
			return fault_phrases[fault];
	return field_text(record, "signal");
}

const char *record_no_core(const json_object *record)
{
	if (!field_is(record, "verdict", verdict_names[VERDICT_RESUME]))
		return "the crash took its course, so any core is the system's (see coredumpctl)";
	if (!*field_text(record, "action"))
		return "the handler mended the cause, and nothing was discarded";
	return *field_text(record, "no_core") ?
		       field_text(record, "no_core") :
		       "it could not be saved, or made room for a later one";
}

void record_message(const json_object *record, char *message, size_t size)
{
	const char *unit = field_text(record, "unit"), *place = field_text(record, "place");
	const char *action = field_text(record, "action");
	char raw[TEXT_MAX];

	snprintf(raw, sizeof(raw), "%s[%" PRIu64 "]%s%s: %s%s%s: %s: %s%s (reprieve info %s)",
		 field_text(record, "name"), field_number(record, "pid"), *unit ? " of " : "", unit,
		 record_phrase(record), *place ? " in " : "", place, field_text(record, "verdict"),
		 field_is(record, "verdict", verdict_names[VERDICT_OBSERVE]) ? "would " : "",
		 *action ? action : field_text(record, "reason"), field_text(record, "id"));
	text_escape(message, size, raw);
}
