// SPDX-License-Identifier: GPL-2.0-only
#include "cli/query.h"

#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/places.h"
#include "base/text.h"
#include "cli/naming.h"
#include "record/field.h"

struct filter {
	const struct options *options;
	struct target unit;
	char program[PATH_MAX]; /* with its links followed */
};

static bool has_pid(const json_object *summary, unsigned int pid)
{
	for_each_item(item, field_get(summary, "pids"))
		if (json_object_get_uint64(item) == pid)
			return true;
	return false;
}

static bool has_program(const json_object *summary, const struct filter *filter)
{
	const char *program = field_text(summary, "program"), *wanted = filter->options->program;

	return !strcmp(program, wanted) || !strcmp(basename(program), wanted) ||
	       field_is(summary, "name", wanted) || (*program && !strcmp(program, filter->program));
}

static bool passes(const json_object *summary, const struct filter *filter)
{
	const struct options *options = filter->options;

	return field_number(summary, "time_us") >= options->since_us &&
	       field_number(summary, "first_time_us") <= options->until_us &&
	       (!options->pid || has_pid(summary, options->pid)) &&
	       (!options->program || has_program(summary, filter)) &&
	       (!options->unit ||
		!fnmatch(filter->unit.name, field_text(summary, "unit"), FNM_NOESCAPE));
}

static void scan(const char *store, const char *prefix, json_object *summaries)
{
	int result = store ? store_scan(store, prefix, summaries) : 0;

	if (result < 0)
		warnx("cannot read %s: %s", TEXT(store), strerror(-result));
	else if (result)
		warnx("left out %d damaged records, or of another version, in %s", result,
		      TEXT(store));
}

static int by_time(const void *left, const void *right)
{
	uint64_t a = field_number(*(json_object *const *)left, "time_us");
	uint64_t b = field_number(*(json_object *const *)right, "time_us");

	return (a > b) - (a < b);
}

json_object *query_all(const struct options *options, const char *prefix)
{
	json_object *all = json_object_new_array(), *passed = json_object_new_array();
	struct filter filter = { options };
	char own[PATH_MAX];

	if (options->unit)
		naming_unit(options->unit, &filter.unit);
	if (options->program && !realpath(options->program, filter.program))
		*filter.program = '\0';
	scan(PLACE(PLACE_RECORDS), prefix, all);
	scan(store_user_path(own), prefix, all);
	for_each_item(summary, all)
		if (passes(summary, &filter))
			json_object_array_add(passed, json_object_get(summary));
	json_object_put(all);
	json_object_array_sort(passed, by_time);
	if (options->last && array_length(passed) > options->last)
		json_object_array_del_idx(passed, 0, array_length(passed) - options->last);
	return passed;
}

json_object *query_one(const struct options *options, const char *id)
{
	json_object *found = query_all(options, id ?: ""), *record;
	size_t count = array_length(found);

	if (!count && id)
		errx(EXIT_FAILURE, "no record that you may read has the id %s; see `reprieve list`",
		     TEXT(id));
	if (!count)
		errx(EXIT_FAILURE, "no such crash is recorded");
	if (count > 1 && id)
		errx(EXIT_FAILURE, "%zu ids start with %s; give more of it", count, TEXT(id));
	record = store_load(json_object_array_get_idx(found, count - 1));
	if (!record)
		errx(EXIT_FAILURE, "the record is damaged, or has just been removed");
	return record;
}

pid_t query_survivor(const json_object *record)
{
	for_each_item(process, field_get(record, "processes"))
		if (store_process_lives(process))
			return field_number(process, "pid");
	return 0;
}
