/* SPDX-License-Identifier: GPL-2.0-only */
/* An incident as JSON, the one form that the store, the journal, metrics and commands all take. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include <json-c/json.h>

#include "engine/report.h"
#include "policy/settings.h"
#include "policy/subject.h"

#define RECORD_VERSION 1

/* The fate of a process until its end is known. */
#define FATE_RUNNING "running"
#define FATE_SIGNALLED "got its signal"

enum {
	RECORD_ID_SIZE = 11,
	RECORD_MAX_FATE = 64
};

/* What the report does not tell. */
struct occasion {
	const struct subject *subject;
	const char *backend;
	const char *rule; /* the one that set the mode, or NULL */
	enum mode mode;
	int signo, code;
	uint64_t address;
	bool over_budget;
	const char *no_core; /* why a recovery would leave none, or NULL */
};

/* A @report without frames is of a crash that was not looked into. The time is now. */
json_object *record_make(const struct occasion *occasion, const struct report *report);

/*
 * Serves engine_hooks.on_fault: gives the handler that @settings bind to the fault, if any, a
 * record less all that is not yet decided.
 */
enum answer record_ask_handler(const struct occasion *occasion, const struct settings *settings,
			       struct report *report);

/* Words for the wait status of a process that has ended. */
char *record_fate(int status, char fate[RECORD_MAX_FATE]);

/* The fault's phrase, or else the signal's name. */
const char *record_phrase(const json_object *record);

/* Says why a record has no core. */
const char *record_no_core(const json_object *record);

/* One line for a log: who crashed, where, and what was done. It is escaped. */
void record_message(const json_object *record, char *message, size_t size);

#endif
