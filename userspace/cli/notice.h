/* SPDX-License-Identifier: GPL-2.0-only */
/* What `reprieve run` tells its user, on the standard error that it was started with. */
#ifndef CLI_NOTICE_H
#define CLI_NOTICE_H

#include <json-c/json.h>
#include <sys/stat.h>

#include "process/incident.h"

struct notices {
	bool quiet, json, verbose;
	bool withdrawn; /* see notice_withdraw() */
	struct stat stream; /* standard error's, once withdrawn */
};

/*
 * Closes standard error if a reader may be waiting for its end, as in `$(daemon 2>&1)`. From then
 * on a process gets a notice only if it has kept that stream itself.
 */
void notice_withdraw(struct notices *notices);

/* Where the notice about @in is to go, or -1. Ask while the task is frozen. */
int notice_open(const struct notices *notices, struct incident *in);

/* Writes the notice of @record, unless that is NULL, to @fd from notice_open(), and closes that. */
void notice_incident(const struct notices *notices, int fd, json_object *record, bool handled);

/* @why continues a sentence that starts with the program's name. */
void notice_unprotected(const struct notices *notices, pid_t pid, const char *name,
			const char *why);

#endif
