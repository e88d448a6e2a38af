// SPDX-License-Identifier: GPL-2.0-only
/* What a subverted worker sends, through all that the daemon makes of it. */
#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "daemon/protocol.h"
#include "record/metrics.h"
#include "record/record.h"

/* A note is large, so each part of it is filled from the input over and over. */
static void fill(void *to, size_t room, const char *data, size_t size)
{
	for (size_t at = 0; at < room; at += size)
		memcpy((char *)to + at, data, MIN(size, room - at));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	const size_t head = offsetof(struct report, frames), part = (size - head) / 2;
	static struct subject subject;
	static struct metrics metrics;
	static struct note note;
	struct report *report = &note.report;
	json_object *record, *again;
	char message[TEXT_MAX];

	if (size < head + 4)
		return 0;
	fill(&note, sizeof(note), data + head, part);
	fill(subject.program, sizeof(subject.program) - 1, data + head, part);
	memcpy(report, data, head);
	report->candidate_count = (unsigned char)data[size - 1];
	for (int i = 0; i < REPORT_MAX_CANDIDATES; i++)
		fill(&report->candidates[i], sizeof(*report->candidates), data + head + part, part);
	note.kind = NOTE_REPORT;
	if (!note_unpack(&note, sizeof(note)))
		return 0;

	record = record_make(&(struct occasion){ &subject, "module" }, report);
	record_message(record, message, sizeof(message));
	metrics_count(&metrics, record);
	again = json_tokener_parse(text_serialize(record, 0));
	assert(again && !strpbrk(message, "\n\r\033"));
	json_object_put(again);
	json_object_put(record);
	return 0;
}
