// SPDX-License-Identifier: GPL-2.0-only
#include "cli/survey.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/value.h"
#include "cli/apply.h"
#include "cli/naming.h"
#include "cli/query.h"
#include "policy/control.h"
#include "policy/rules.h"
#include "record/field.h"

/* What the question is about. */
struct scope {
	bool everything;
	struct target target;
	struct subject subject;
};

static void set_scope(struct scope *scope, const char *word)
{
	char error[VALUE_MAX_ERROR];
	unsigned int pid;

	scope->everything = !word;
	if (!word)
		return;
	if (!target_is_container(word) && !value_number(word, 1, &pid, error)) {
		if (subject_read(&scope->subject, pid))
			errx(EXIT_FAILURE, "there is no process %u", pid);
		return;
	}
	naming_target(word, &scope->target);
	naming_subject(&scope->target, &scope->subject);
}

/* @item has a "cgroup" and a "program". */
static bool covers(const struct scope *scope, const json_object *item)
{
	static struct subject subject;

	if (scope->everything)
		return true;
	if (scope->subject.pid)
		return field_is(item, "cgroup", scope->subject.cgroup) &&
		       field_is(item, "program", scope->subject.program);
	snprintf(subject.cgroup, sizeof(subject.cgroup), "%s", field_text(item, "cgroup"));
	snprintf(subject.program, sizeof(subject.program), "%s", field_text(item, "program"));
	return target_fit(&scope->target, &subject);
}

static void add_daemon(json_object *status, const struct scope *scope, const struct rules *rules)
{
	json_object *budgets = json_object_new_array(), *daemon;
	int err = control_ask(CONTROL_STATUS, STATUS_PATIENCE_MS, &daemon);

	field_set_text(status, "state",
		       !err		    ? "running" :
		       err == -ECONNREFUSED ? "not running" :
					      "not answering");
	field_set_flag(status, "off", apply_is_stopped());
	field_set(status, "daemon", daemon);
	field_set_flag(status, "needs_reload", apply_is_due(daemon, rules));
	for_each_item(budget, field_get(daemon, "budgets"))
		if (covers(scope, budget))
			json_object_array_add(budgets, json_object_get(budget));
	if (daemon)
		json_object_object_del(daemon, "budgets");
	field_set(status, "budgets", budgets);
}

static void add_rules(json_object *status, const struct rules *rules)
{
	json_object *list = field_set(status, "rules", json_object_new_array());

	for (const struct rule *rule = rules->list; rule < rules->list + rules->count; rule++) {
		json_object *item = array_add_object(list);

		field_set_text(item, "kind", target_kind_names[rule->target.kind]);
		field_set_text(item, "name", rule->target.name);
		field_set_text(item, "mode", rule_value(rule, SETTING_MODE));
		field_set_text(item, "file", rule->file);
		field_set_number(item, "line", rule->line);
	}
}

static void add_policy(json_object *status, const struct scope *scope, const struct rules *rules)
{
	const struct rule *sources[SETTING_COUNT], *winner;
	char label[RULE_MAX_LABEL];
	struct settings settings;
	json_object *list;

	winner = rules_resolve(rules, &scope->subject, &settings, sources);
	field_set_text(status, "mode", mode_names[settings.engine.mode]);
	field_set_text(status, "rule", rule_label(winner, label));
	field_set_text(status, "cgroup", scope->subject.cgroup);
	field_set_text(status, "program", scope->subject.program);
	list = field_set(status, "settings", json_object_new_array());
	for (int i = 0; i < SETTING_COUNT; i++) {
		for (unsigned int j = 0; sources[i] && j < sources[i]->count; j++) {
			const struct assignment *assignment = &sources[i]->assignments[j];
			json_object *item;

			if (assignment->setting != &setting_table[i])
				continue;
			item = array_add_object(list);
			field_set_text(item, "key", setting_table[i].name);
			field_set_text(item, "value", assignment->value);
			field_set_text(item, "rule", rule_label(sources[i], label));
		}
	}
}

static void add_to(json_object *object, const char *key, uint64_t more)
{
	field_set_number(object, key, field_number(object, key) + more);
}

/* The item of @list whose @key is as in @like, made if need be. */
static json_object *row_for(json_object *list, const char *key, json_object *like)
{
	json_object *row;

	for_each_item(item, list)
		if (json_object_equal(field_get(item, key), like))
			return item;
	row = array_add_object(list);
	field_set(row, key, json_object_get(like));
	return row;
}

static bool has_live_pid(const json_object *summary)
{
	for_each_item(pid, field_get(summary, "pids"))
		if (getpgid(json_object_get_int(pid)) >= 0)
			return true;
	return false;
}

static void add_survivors(json_object *list, const json_object *summary)
{
	json_object *record = has_live_pid(summary) ? store_load(summary) : NULL;

	for_each_item(process, field_get(record, "processes")) {
		json_object *row;

		if (!store_process_lives(process))
			continue;
		row = row_for(list, "pid", field_get(process, "pid"));
		add_to(row, "recoveries", field_number(process, "count"));
		field_copy(row, process, "time_us");
		field_copy(row, record, "id");
		field_copy(row, record, "unit");
		field_copy(row, record, "program");
	}
	json_object_put(record);
}

static void add_observed(json_object *list, const json_object *summary)
{
	bool in_service = target_ends_with(field_text(summary, "unit"), ".service");
	json_object *who =
		field_get(summary, in_service ? "unit" : "program") ?: field_get(summary, "name");
	json_object *row = row_for(list, "service", who);
	uint64_t count = field_number(summary, "count");

	add_to(row, "crashes", count);
	add_to(row, "recoverable",
	       field_is(summary, "verdict", verdict_names[VERDICT_OBSERVE]) * count);
	for (int grade = GRADE_COUNT; grade--;)
		add_to(row, grade_names[grade],
		       field_is(summary, "grade", grade_names[grade]) * count);
	add_to(row, "untried", !*field_text(summary, "grade") * count);
}

static void add_records(json_object *status, const struct scope *scope)
{
	json_object *recovered = field_set(status, "recovered", json_object_new_array());
	json_object *observed = field_set(status, "observed", json_object_new_array());
	json_object *summaries = query_all(&(struct options){ .until_us = UINT64_MAX }, "");

	for_each_item(summary, summaries) {
		if (!covers(scope, summary))
			continue;
		if (field_is(summary, "verdict", verdict_names[VERDICT_RESUME]))
			add_survivors(recovered, summary);
		else if (field_is(summary, "mode", mode_names[MODE_OBSERVE]))
			add_observed(observed, summary);
	}
	json_object_put(summaries);
}

json_object *survey(const char *word)
{
	json_object *status = json_object_new_object();
	char error[RULES_MAX_ERROR] = "";
	struct rules rules = { 0 };
	static struct scope scope;

	set_scope(&scope, word);
	if (!rules_load(&rules, error))
		add_policy(status, &scope, &rules);
	if (!*error && scope.everything)
		add_rules(status, &rules);
	field_set_text(status, "settings_error", error);
	add_daemon(status, &scope, &rules);
	add_records(status, &scope);
	rules_free(&rules);
	return status;
}
