/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What passes between the daemon and a worker, which are one executable. The daemon sends an order,
 * and the worker sends notes until its report. A worker has parsed what a crashed program wrote,
 * so nothing in a note is trusted.
 */
#ifndef DAEMON_PROTOCOL_H
#define DAEMON_PROTOCOL_H

#include "engine/engine.h"
#include "policy/subject.h"

enum {
	PROTOCOL_MAX_REASON = 200
};

/* Comes with the incident's descriptor. */
struct order {
	struct engine_settings settings;
	uint64_t lease_ms; /* when the worker is to be dead, unless it has reported */
	unsigned int bound_faults; /* BIT(enum fault): those that have a handler */
	bool trusted, main_process, wants_core, has_counters;
	char veto[PROTOCOL_MAX_REASON]; /* the budget's, or empty */
	struct repairer repairer;
	struct subject subject;
};

enum note_kind {
	NOTE_READY, /* once, when the sandbox is closed */
	NOTE_COUNTER, /* gets a reply, with a descriptor unless that failed */
	NOTE_FAULT, /* gets a reply */
	NOTE_REPORT, /* may come with a core */
};

/* The first two kinds end before @report. */
struct note {
	enum note_kind kind;
	pid_t instance;
	uint64_t period;
	struct report report;
	struct repairer repairer; /* the daemon only keeps it for the process's next order */
	char reasons[REPORT_MAX_CANDIDATES][PROTOCOL_MAX_REASON];
};

struct reply {
	enum answer answer;
	char reason[PROTOCOL_MAX_REASON];
};

/* Never waits. @fd may be -1. These two fail with a negative errno. */
int protocol_send(int socket, const void *message, size_t size, int fd);
/* Returns the message's size, or 0 if the peer has gone. *@fd becomes -1 if none came. */
ssize_t protocol_receive(int socket, void *message, size_t size, int *fd);

/* Moves the candidates' reasons, which are the worker's own pointers, into the note. */
void note_pack(struct note *note);
/* Makes a note of @size bytes safe to use, or returns false. */
bool note_unpack(struct note *note, size_t size);

#endif
