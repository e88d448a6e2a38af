/* SPDX-License-Identifier: GPL-2.0-only */
/* What `reprieve run` tells its user, on the standard error that it was started with. */
#ifndef CLI_NOTICE_H
#define CLI_NOTICE_H

#include <json-c/json.h>
#include <sys/stat.h>

#include "record/steward.h"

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

/* One incident's notice, between its two steps. */
struct notice {
	const struct notices *notices;
	int fd; /* or -1 for none */
	bool handled; /* the program has a handler for the signal */
	bool hushed; /* a descendant that sends its errors to /dev/null, as a death test does */
	char foretold[16]; /* the verdict that the herald has told of */
};

/* Call it while the task is frozen. @pid is as we see it. */
struct notice notice_begin(const struct notices *notices, struct incident *in, pid_t pid);

/*
 * On a terminal, a plain notice goes out before the task goes on, or it would land within the
 * program's own error or after its next prompt. Elsewhere the pause counts for more.
 */
struct herald notice_herald(struct notice *notice);

/* Tells of @record, unless that is NULL or the herald has said the same. */
void notice_end(const struct notice *notice, json_object *record);

/* @why continues a sentence that starts with the program's name. */
void notice_unprotected(const struct notices *notices, pid_t pid, const char *name,
			const char *why);

#endif
