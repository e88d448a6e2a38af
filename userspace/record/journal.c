// SPDX-License-Identifier: GPL-2.0-only
#include "record/journal.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <syslog.h>
#include <systemd/sd-journal.h>

#include "base/text.h"
#include "record/field.h"
#include "record/record.h"

/* By OBJECT_SYSTEMD_UNIT, `journalctl -u` and `systemctl status` show it among the unit's own. */
static const struct {
	const char *field, *key;
} fields[] = {
	{ "REPRIEVE_ID", "id" },
	{ "REPRIEVE_VERDICT", "verdict" },
	{ "REPRIEVE_REASON", "reason" },
	{ "REPRIEVE_ACTION", "action" },
	{ "REPRIEVE_GRADE", "grade" },
	{ "REPRIEVE_MODE", "mode" },
	{ "REPRIEVE_FAULT", "fault" },
	{ "REPRIEVE_SIGNAL", "signal" },
	{ "REPRIEVE_PLACE", "place" },
	{ "REPRIEVE_BUILD_ID", "build_id" },
	{ "REPRIEVE_PAUSE_USEC", "pause_us" },
	{ "REPRIEVE_PID", "pid" },
	{ "REPRIEVE_UID", "uid" },
	{ "REPRIEVE_PROGRAM", "program" },
	{ "REPRIEVE_CGROUP", "cgroup" },
	{ "REPRIEVE_UNIT", "unit" },
	{ "OBJECT_SYSTEMD_UNIT", "unit" },
};

struct entry {
	int count;
	struct iovec parts[ARRAY_SIZE(fields) + 4];
	char texts[ARRAY_SIZE(fields) + 4][TEXT_MAX + 32];
};

static void add(struct entry *entry, const char *field, const char *value)
{
	char *text = entry->texts[entry->count];

	snprintf(text, sizeof(*entry->texts), "%s=%s", field, TEXT(value));
	entry->parts[entry->count++] = (struct iovec){ text, strlen(text) };
}

void journal_send(const json_object *record)
{
	bool recovered = field_is(record, "verdict", verdict_names[VERDICT_RESUME]);
	struct entry entry = { 0 };
	char text[TEXT_MAX];

	record_message(record, text, sizeof(text));
	add(&entry, "MESSAGE", text);
	add(&entry, "MESSAGE_ID", JOURNAL_INCIDENT);
	add(&entry, "SYSLOG_IDENTIFIER", "reprieve");
	snprintf(text, sizeof(text), "%d", recovered ? LOG_WARNING : LOG_ERR);
	add(&entry, "PRIORITY", text);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const char *value = json_object_get_string(field_get(record, fields[i].key));

		if (value)
			add(&entry, fields[i].field, value);
	}
	sd_journal_sendv(entry.parts, entry.count);
}
