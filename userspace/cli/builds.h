/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that a record's stack names, as they are on this machine now. */
#ifndef CLI_BUILDS_H
#define CLI_BUILDS_H

#include <json-c/json.h>
#include <libelf.h>
#include <stdbool.h>

#include "engine/report.h"

struct build {
	const char *path, *build_id; /* the record's */
	/* Each is NULL unless it is of that very build. */
	Elf *installed; /* at @path */
	Elf *mounted; /* at @path within the mounts of a process that is still running */
	Elf *debug; /* under /usr/lib/debug */
};

struct builds {
	unsigned int count;
	struct build list[REPORT_MAX_FRAMES];
};

/* The files are a crashed program's choice, so root becomes nobody, for good, before any is read. */
void builds_open(struct builds *builds, const json_object *record);

/* Gives each frame of @record its "source", where known. The C library's only if @all. */
void builds_add_sources(const struct builds *builds, json_object *record, bool all);

#endif
