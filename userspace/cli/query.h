/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds records, in the system's store and in the user's own. */
#ifndef CLI_QUERY_H
#define CLI_QUERY_H

#include "cli/options.h"
#include "record/store.h"

#define QUERY_ID_HELP \
	"ID may be shortened. Without one, it is the latest crash that the filters pass."

/* The summaries whose ids start with @prefix and that pass the filters, oldest first. */
json_object *query_all(const struct options *options, const char *prefix);

/* The whole record that @id, which may be NULL, and the filters select. Exits if there is none. */
json_object *query_one(const struct options *options, const char *id);

/* The pid of one of @record's processes that is still running, or 0. */
pid_t query_survivor(const json_object *record);

#endif
