// SPDX-License-Identifier: GPL-2.0-only
#include <json-c/json.h>
#include <stdio.h>

#include "localize/report.h"

#define JSON_VERSION 1

static const char *const change_names[] = {
	"create", "opcode", "type", "add", "replace", "remove"
};

static void put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
}

static void put_number(json_object *object, const char *key, int64_t number)
{
	put(object, key, json_object_new_int64(number));
}

static void put_text(json_object *object, const char *key, const char *text)
{
	put(object, key, text ? json_object_new_string(text) : NULL);
}

static void put_and_free(json_object *object, const char *key, char *text)
{
	put_text(object, key, text);
	g_free(text);
}

static json_object *put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	put(object, key, array);
	return array;
}

static json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static void put_stack(json_object *object, const struct frame *frame)
{
	json_object *stack = put_array(object, "stack");

	for (; frame; frame = frame->caller)
		json_object_array_add(stack, json_object_new_string(frame->function->name));
}

static void put_value(json_object *object, const char *key, const struct value *value)
{
	if (value->node)
		put_number(object, key, value->node->index);
	else
		put_text(object, key, value->text);
}

static void put_change(json_object *entry, const struct change *change)
{
	const struct frame *decider = frame_decider(change->frame);

	put_text(entry, "kind", change_names[change->kind]);
	put_number(entry, "object", change->object->index);
	if (change->kind >= CHANGE_ADD)
		put_number(entry, "slot", change->slot);
	put_value(entry, "before", &change->before);
	put_value(entry, "after", &change->after);
	put_text(entry, "function", decider ? decider->function->name : NULL);
}

static void put_object(json_object *entry, const struct object *object)
{
	put_number(entry, "object", object->index);
	put_number(entry, "graph", object->graph);
	put_number(entry, "id", object->id);
	if (object->origin)
		put_number(entry, "origin", object->origin->index);
	if (object->group == GROUP_NODE)
		put(entry, "removed", json_object_new_boolean(object->removal >= 0));
}

static void put_history(json_object *entry, const struct model *model, const struct object *object)
{
	json_object *history = put_array(entry, "history");

	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		json_object *step;

		if (change->object != object)
			continue;
		step = append_object(history);
		put_change(step, change);
		put_and_free(step, "text", change_describe(change));
	}
}

static void put_evidence(json_object *entry, const struct evidence *evidence)
{
	put_and_free(entry, "text", evidence_describe(evidence));
	put_text(entry, "function", evidence->fact->decider->function->name);
	put_number(entry, "buggy", evidence->fact->buggy);
	put_number(entry, "passing", evidence->fact->passing);
	put_stack(entry, evidence->change ? evidence->change->frame : evidence->fact->visit->frame);
}

static void put_suspects(json_object *list, const struct model *model, const GPtrArray *suspects,
			 unsigned int top)
{
	for (guint i = 0; i < MIN(suspects->len, top); i++) {
		const struct suspect *suspect = suspects->pdata[i];
		g_autofree char *score = g_strdup_printf("%.3f", suspect->score);
		json_object *entry = append_object(list), *evidence;

		put_text(entry, "name", suspect->name);
		put(entry, "score", json_object_new_double_s(suspect->score, score));
		evidence = put_array(entry, "evidence");
		for (unsigned int j = 0; j < suspect->evidence_count; j++)
			put_evidence(append_object(evidence), &suspect->evidence[j]);
		if (suspect->object) {
			put_object(entry, suspect->object);
			put_history(entry, model, suspect->object);
		}
	}
}

static json_object *new_report(void)
{
	json_object *report = json_object_new_object();

	put_number(report, "version", JSON_VERSION);
	return report;
}

static void print(json_object *report)
{
	puts(json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_SPACED |
							    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(report);
}

void report_json(const struct engine *engine, const struct variants *variants,
		 const struct ranking *ranking, unsigned int top)
{
	json_object *report = new_report(), *labels = json_object_new_object();
	json_object *compared = json_object_new_object();
	const struct variant *test = ranking->test;

	put_text(report, "test", test->description);
	put_and_free(report, "profile", g_filename_display_name(engine->profile->name));
	put_and_free(report, "without_jit", run_describe(&test->reference));
	put_and_free(report, "with_jit", run_describe(&test->jit));
	put(report, "variants", labels);
	for (int label = 0; label < LABEL_COUNT; label++)
		put_number(labels, label_names[label], variants_count(variants, label));
	put(report, "compared", compared);
	put_number(compared, "buggy", ranking->buggy);
	put_number(compared, "passing", ranking->passing);
	put_suspects(put_array(report, "functions"), test->model, ranking->functions, top);
	put_suspects(put_array(report, "nodes"), test->model, ranking->nodes, top);
	put_suspects(put_array(report, "instructions"), test->model, ranking->instructions, top);
	print(report);
}

void report_model(const struct model *model)
{
	json_object *report = new_report();
	json_object *lists[] = { put_array(report, "nodes"), put_array(report, "instructions") };
	json_object *history = put_array(report, "history");

	for (guint i = 0; i < model->objects->len; i++) {
		const struct object *object = model->objects->pdata[i];
		json_object *entry = append_object(lists[object->group]);

		put_text(entry, "name", object->opcode);
		put_object(entry, object);
	}
	for (guint time = 0; time < model->changes->len; time++)
		put_change(append_object(history), model_change(model, time));
	print(report);
}
