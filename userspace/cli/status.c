// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "cli/naming.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/survey.h"
#include "cli/verbs.h"
#include "policy/stop.h"

static void print_state(const json_object *status)
{
	const json_object *daemon = field_get(status, "daemon");

	if (daemon)
		output_item("Daemon", "running as pid %s", output_cell(daemon, "pid"));
	else
		output_item("Daemon", "%s, so no rule applies; see `reprieve doctor`",
			    field_text(status, "state"));
	if (field_flag(status, "off"))
		output_item("Stopped", STOP_REASON ", whatever the rules say, until `reprieve on`");
	if (*field_text(status, "settings_error")) {
		output_item("Settings", "%s", field_text(status, "settings_error"));
		if (daemon)
			output_item("", "the daemon keeps the last good ones");
		return;
	}
	if (field_flag(status, "needs_reload"))
		output_item("Settings", "changed; what follows applies after `reprieve reload`");
	if (*field_text(status, "cgroup"))
		output_item("Cgroup", "%s", field_text(status, "cgroup"));
	if (*field_text(status, "program"))
		output_item("Program", "%s", field_text(status, "program"));
	output_item("Mode", "%s, by %s", field_text(status, "mode"), field_text(status, "rule"));
}

static void print_rules(const json_object *status)
{
	struct libscols_table *table = table_new("MODE KIND NAME FILE");
	char place[PATH_MAX + 16];

	for_each_item(rule, field_get(status, "rules")) {
		snprintf(place, sizeof(place), "%s:%s", field_text(rule, "file"),
			 output_cell(rule, "line"));
		table_add(table, output_cell(rule, "mode"), output_cell(rule, "kind"),
			  output_cell(rule, "name"), place);
	}
	table_print(table, "Rules");
}

static void print_settings(const json_object *status)
{
	struct libscols_table *table = table_new("KEY VALUE RULE");

	for_each_item(setting, field_get(status, "settings"))
		table_add(table, output_cell(setting, "key"), output_cell(setting, "value"),
			  output_cell(setting, "rule"));
	table_print(table, "Settings that rules give");
}

static void print_budgets(const json_object *status)
{
	struct libscols_table *table = table_new(">LEFT >OF >PER PROGRAM CGROUP");

	for_each_item(budget, field_get(status, "budgets"))
		table_add(table, output_cell(budget, "left"), output_cell(budget, "limit"),
			  SPAN(field_number(budget, "period_ms") * 1000),
			  output_cell(budget, "program"), output_cell(budget, "cgroup"));
	table_print(table, "Budgets in use (all others are whole)");
}

static void print_recovered(const json_object *status)
{
	struct libscols_table *table = table_new(">PID >RECOVERIES LATEST ID UNIT PROGRAM");

	for_each_item(process, field_get(status, "recovered"))
		table_add(table, output_cell(process, "pid"), output_cell(process, "recoveries"),
			  WHEN(field_number(process, "time_us")), output_cell(process, "id"),
			  output_cell(process, "unit"), output_cell(process, "program"));
	table_print(table, "Running after a recovery, and perhaps damaged");
}

static void print_observed(const json_object *status)
{
	struct libscols_table *table = table_new(
		">CRASHES >RECOVERABLE >REPORTED >DROPPED >GUESSED >REJECTED >UNTRIED SERVICE");

	for_each_item(row, field_get(status, "observed"))
		table_add(table, output_cell(row, "crashes"), output_cell(row, "recoverable"),
			  output_cell(row, "reported"), output_cell(row, "dropped"),
			  output_cell(row, "guessed"), output_cell(row, "rejected"),
			  output_cell(row, "untried"), output_cell(row, "service"));
	table_print(table, "Crashes observed, by the grade of the best candidate");
}

int verb_status(int argc, char **argv)
{
	static const struct usage usage = {
		"[TARGET|PID]",
		"Show the rules, the budgets left, the recovered processes and what was observed; or\n"
		"those of one target, with the rule that decides for it.\n\n" NAMING_HELP,
		.most = 1
	};
	struct options options = options_parse(argc, argv, &usage);
	json_object *status = survey(options.operands[0]);

	if (options.json) {
		output_json(status);
	} else {
		print_state(status);
		if (options.operands[0])
			print_settings(status);
		print_rules(status);
		print_budgets(status);
		print_recovered(status);
		print_observed(status);
	}
	return *field_text(status, "settings_error") ? EXIT_FAILURE : EXIT_SUCCESS;
}
