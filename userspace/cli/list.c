// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/query.h"
#include "cli/verbs.h"

enum {
	MAX_CELL = 48
};

/* One long name would otherwise widen every row. */
#define SHORT(text) text_escape((char[MAX_CELL]){ 0 }, MAX_CELL, text)

static void add_row(struct libscols_table *table, const json_object *summary)
{
	const char *program = field_text(summary, "program"), *fault = field_text(summary, "fault");
	uint64_t pause_us = field_number(summary, "pause_us");

	table_add(table, output_cell(summary, "id"), WHEN(field_number(summary, "time_us")),
		  output_cell(summary, "count"), output_cell(summary, "verdict"),
		  pause_us ? SPAN(pause_us) : "-", output_cell(summary, "pid"),
		  SHORT(output_cell(summary, "unit")),
		  SHORT(*program ? basename(program) : output_cell(summary, "name")),
		  *fault ? fault : output_cell(summary, "signal"),
		  SHORT(output_cell(summary, "place")));
}

int verb_list(int argc, char **argv)
{
	static const struct usage usage = {
		.about =
			"List the recorded crashes that you may read, the latest last. A row stands for\n"
			"all the repeats of one crash that had the same outcome.",
		.takes = TAKES_FILTERS | TAKES_LAST,
	};
	struct options options = options_parse(argc, argv, &usage);
	json_object *summaries = query_all(&options, "");
	struct libscols_table *table;

	if (options.json) {
		output_json(summaries);
		return EXIT_SUCCESS;
	}
	if (!array_length(summaries))
		fputs("No crashes found.\n", stderr);
	table = table_new("ID TIME >COUNT VERDICT >PAUSE >PID UNIT PROGRAM FAULT PLACE");
	for_each_item(summary, summaries)
		add_row(table, summary);
	table_print(table, NULL);
	return EXIT_SUCCESS;
}
