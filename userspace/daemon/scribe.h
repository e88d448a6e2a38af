/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one thread that writes to the store, the journal and the metrics, in the order given. A
 * stalled disk holds it and nothing else: the calls here only queue, and past a bound they drop.
 */
#ifndef DAEMON_SCRIBE_H
#define DAEMON_SCRIBE_H

#include "record/store.h"

int scribe_start(void);

/* Takes over @record and @core (or -1). Once the record is stored, runs @command unless empty. */
void scribe_record(json_object *record, int core, const char *command);

void scribe_fate(const struct trail *trail, const char *fate);

/* Sets the gauges. */
void scribe_state(bool up, bool off, bool reload_failed);

/* Whether all that was given has been written. */
bool scribe_is_idle(void);

#endif
