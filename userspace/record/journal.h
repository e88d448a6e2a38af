/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORD_JOURNAL_H
#define RECORD_JOURNAL_H

#include <json-c/json.h>

/* `journalctl MESSAGE_ID=...` lists every incident. */
#define JOURNAL_INCIDENT "8f6b1c0e5d2a4e7fa3c94b7d1e60f258"

/* Does nothing where there is no journal. */
void journal_send(const json_object *record);

#endif
