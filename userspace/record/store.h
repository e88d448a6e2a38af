/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A folder of records. The repeats of a crash share the file ID.OWNER.jsonl, whose three lines are
 * a summary, the latest processes, and the latest stack and candidates; so a listing reads little.
 * A core is ID.OWNER.core. Files are replaced whole, so readers take no lock.
 * Failures are a negative errno.
 */
#ifndef RECORD_STORE_H
#define RECORD_STORE_H

#include "record/record.h"

enum {
	STORE_MAX_RECORDS = 500,
	STORE_MAX_CORES = 64,
	STORE_MAX_PROCESSES = 32, /* in one record */
	TRAIL_MAX_IDS = 16,
};

/* The records that name one process, which are told of its end. */
struct trail {
	pid_t pid;
	uint64_t start;
	uid_t owner;
	unsigned int count;
	char ids[TRAIL_MAX_IDS][RECORD_ID_SIZE];
};

void trail_add(struct trail *trail, const json_object *record);

/* The folder of this user's `reprieve run`, or NULL if the user has no home. */
char *store_user_path(char path[PATH_MAX]);

/*
 * Stores @record, from record_make(), with @core (a descriptor, or -1) unless it has one already.
 * A new folder gets @mode. To make room, whoever has the most loses the oldest. A core that
 * cannot be stored is left out, and that is no failure.
 */
int store_add(const char *path, mode_t mode, json_object *record, int core);

int store_set_fate(const char *path, const struct trail *trail, const char *fate);

/*
 * Appends to @summaries those that the caller may read, if their ids start with @prefix. Each has
 * its "file". A missing folder is an empty one. Returns the count of files that made no sense.
 */
int store_scan(const char *path, const char *prefix, json_object *summaries);

/* Reads the whole of a summary's record, with "core" if there is one. Returns NULL on failure. */
json_object *store_load(const json_object *summary);

/* Whether one of a record's "processes" is still running. */
bool store_process_lives(const json_object *process);

#endif
