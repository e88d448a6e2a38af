// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/text.h"
#include "cli/builds.h"
#include "cli/output.h"
#include "cli/query.h"
#include "cli/verbs.h"

enum {
	USUAL_CANDIDATES = 12
};

/* A record says "running" until it is told otherwise, which a dead daemon or a reboot never does. */
static void update_fates(json_object *record)
{
	for_each_item(process, field_get(record, "processes")) {
		if (field_is(process, "fate", FATE_RUNNING) && !store_process_lives(process))
			field_set_text(process, "fate", "ended");
		field_copy(record, process, "fate");
	}
}

static void print_who(const json_object *record)
{
	output_item("ID", "%s", field_text(record, "id"));
	output_item("Time", "%s", WHEN(field_number(record, "time_us")));
	if (field_number(record, "count") > 1)
		output_item("Repeats", "%s in all, since %s", output_cell(record, "count"),
			    WHEN(field_number(record, "first_time_us")));
	output_item("Process", "%s (%s), of uid %s", output_cell(record, "pid"),
		    field_text(record, "name"), output_cell(record, "uid"));
	output_item("Program", "%s", output_cell(record, "program"));
	if (*field_text(record, "unit"))
		output_item("Unit", "%s", field_text(record, "unit"));
	output_item("Cgroup", "%s", output_cell(record, "cgroup"));
	output_item("Mode", "%s, by %s", field_text(record, "mode"),
		    *field_text(record, "rule") ? field_text(record, "rule") : "`reprieve run`");
}

static void print_fault(const json_object *record)
{
	if (!*field_text(record, "fault")) {
		output_item("Fault", "%s", field_text(record, "signal"));
		return;
	}
	output_item("Fault", "%s (%s, address %s)", record_phrase(record),
		    field_text(record, "signal"), field_text(record, "address"));
	output_item("Place", "%s", field_text(record, "place"));
	if (*field_text(record, "build_id"))
		output_item("Build ID", "%s", field_text(record, "build_id"));
}

static void print_outcome(const json_object *record)
{
	const char *action = field_text(record, "action"), *reason = field_text(record, "reason");
	bool recovered = field_is(record, "verdict", verdict_names[VERDICT_RESUME]);

	output_item("Verdict", "%s%s%s", field_text(record, "verdict"), *reason ? ": " : "",
		    reason);
	if (*action)
		output_item(recovered ? "Action" : "Would do", "%s", action);
	if (field_get(record, "hung_up"))
		output_item("", "and hang up on the client at descriptor %s",
			    output_cell(record, "hung_up"));
	if (field_number(record, "pause_us"))
		output_item("Pause", "%s", SPAN(field_number(record, "pause_us")));
	output_item("Fate", "%s", field_text(record, "fate"));
	if (*field_text(record, "core"))
		output_item("Core", "%s (reprieve debug %s)", field_text(record, "core"),
			    field_text(record, "id"));
	else if (recovered)
		output_item("Core", "none: %s", record_no_core(record));
}

static void print_stack(const json_object *record)
{
	json_object *stack = field_get(record, "stack"),
		    *candidates = field_get(record, "candidates");
	uint64_t discarded = 0, shown = array_length(stack);

	if (!shown)
		return;
	if (*field_text(record, "action") && array_length(candidates))
		discarded = field_number(json_object_array_get_idx(candidates, 0), "discarded");
	printf("\nStack%s:\n", discarded ? " (x marks the frames that the action discards)" : "");
	for_each_item(frame, stack) {
		const char *function = field_text(frame, "function"),
			   *file = field_text(frame, "file");

		printf("%c #%-2zu ", frame_index < discarded ? 'x' : ' ', frame_index);
		if (*function)
			printf("%s ", TEXT(function));
		if (*file)
			printf("(%s+%s)", TEXT(basename(file)), TEXT(field_text(frame, "offset")));
		else
			printf("(generated code at %s)", TEXT(field_text(frame, "pc")));
		if (*field_text(frame, "source"))
			printf(" at %s", TEXT(field_text(frame, "source")));
		putchar('\n');
	}
	if (field_number(record, "depth") > shown)
		printf("  and %" PRIu64 " more\n", field_number(record, "depth") - shown);
	if (!*field_text(json_object_array_get_idx(stack, 0), "file"))
		puts("\nThe fault is in generated code. If a JIT compiler made it, `reprieve localize`\n"
		     "can name the compiler's function that is to blame.");
}

static void print_candidates(const json_object *record, bool all)
{
	json_object *candidates = field_get(record, "candidates");
	size_t count = array_length(candidates);

	if (count)
		puts("\nCandidates, best first:");
	for_each_item(candidate, candidates) {
		if (!all && candidate_index == USUAL_CANDIDATES) {
			printf("  and %zu more, which --all shows\n", count - candidate_index);
			break;
		}
		printf("%3zu. %s\n", candidate_index + 1, TEXT(field_text(candidate, "action")));
		printf("     %s: %s\n", TEXT(field_text(candidate, "grade")),
		       TEXT(output_cell(candidate, "reason")));
		printf("     strategy %s, trial %s, frames discarded %" PRIu64,
		       TEXT(field_text(candidate, "strategy")),
		       TEXT(field_text(candidate, "ending")), field_number(candidate, "discarded"));
		if (field_number(candidate, "steps"))
			printf(", instructions %" PRIu64, field_number(candidate, "steps"));
		putchar('\n');
	}
	if (field_is(record, "counter", counter_names[COUNTER_PERF]))
		puts("Instructions were counted by perf's hardware counter.");
	else if (field_is(record, "counter", counter_names[COUNTER_STEPS]))
		puts("Instructions were counted by single steps.");
}

static void print_processes(const json_object *record)
{
	json_object *processes = field_get(record, "processes");
	struct libscols_table *table;

	if (array_length(processes) < 2)
		return;
	table = table_new(">PID LATEST >COUNT >PAUSE FATE");
	for_each_item(process, processes)
		table_add(table, output_cell(process, "pid"),
			  WHEN(field_number(process, "time_us")), output_cell(process, "count"),
			  SPAN(field_number(process, "pause_us")), output_cell(process, "fate"));
	table_print(table, "Processes");
}

int verb_info(int argc, char **argv)
{
	static const struct usage usage = {
		"[ID]",
		"Explain one crash: its stack, the candidates, and why each won or lost.\n" QUERY_ID_HELP,
		TAKES_FILTERS | TAKES_ALL, .most = 1
	};
	struct options options = options_parse(argc, argv, &usage);
	json_object *record = query_one(&options, options.operands[0]);
	struct builds builds;

	update_fates(record);
	builds_open(&builds, record);
	builds_add_sources(&builds, record, options.all);
	if (options.json) {
		output_json(record);
		return EXIT_SUCCESS;
	}
	print_who(record);
	print_fault(record);
	print_outcome(record);
	print_stack(record);
	print_candidates(record, options.all);
	print_processes(record);
	return EXIT_SUCCESS;
}
