// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "localize/drawing.h"
#include "localize/report.h"
#include "localize/terminal.h"

#define FOCUS_NODES 3
#define FOCUS_INSTRUCTIONS 1
#define MOST_ROWS 200

static const char head[] =
	"<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	"<meta name=viewport content='width=device-width'>\n"
	"<meta http-equiv=Content-Security-Policy "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<style>\n"
	"body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff;\n"
	"       max-width: 1400px; margin: 2em auto; padding: 0 1em; }\n"
	"h1 { font-size: 1.5em; overflow-wrap: anywhere; }\n"
	"h2 { font-size: 1.2em; margin-top: 1.8em; border-bottom: 1px solid #ccc; }\n"
	"h3 { font-size: 1em; }\n"
	".pair { display: grid; gap: 2em;\n"
	"        grid-template-columns: repeat(auto-fit, minmax(min(28em, 100%), 1fr)); }\n"
	"table { border-collapse: collapse; width: 100%; font-size: 13px; }\n"
	"th, td { text-align: left; vertical-align: top; padding: 3px 8px;\n"
	"         border-bottom: 1px solid #e4e4e4; }\n"
	"td.name { overflow-wrap: anywhere; min-width: 22em; }\n"
	"pre { background: #f5f5f5; padding: .8em; overflow: auto; max-height: 24em; }\n"
	"svg { max-width: 100%; height: auto; }\n"
	"mark, .only { background: #ffe9a8; } .culprit { font-weight: bold; }\n"
	".cut { color: #c62828; } .added { color: #1565c0; }\n"
	"#all:not(:checked) ~ .pair .routine { display: none; }\n"
	"</style>\n";

/* One of the two programs that the page sets side by side. */
struct side {
	const char *title;
	const struct variant *variant;
	GPtrArray *focus;
	GHashTable *keys; /* of all of its changes */
	const struct side *other;
};

/* The arguments are escaped; the format is markup. */
static void G_GNUC_PRINTF(2, 3) add(GString *page, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_markup_vprintf_escaped(format, arguments);
	va_end(arguments);
	g_string_append(page, text);
}

static void add_suspects(GString *page, const struct ranking *ranking, const char *title,
			 const GPtrArray *suspects, unsigned int top)
{
	add(page,
	    "<h2>%s</h2>\n<table><tr><th>Rank<th>Name<th>Score<th>Buggy<th>Passing<th>Evidence\n",
	    title);
	for (guint i = 0; i < MIN(suspects->len, top); i++) {
		const struct suspect *suspect = suspects->pdata[i];
		const struct fact *fact = suspect->evidence[0].fact;
		g_autofree char *label = suspect->object ? object_label(suspect->object) : NULL;
		g_autofree char *text = evidence_describe(&suspect->evidence[0]);

		add(page, "<tr><td>%u<td class=name>%s %s<td>%.2f<td>%u/%u<td>%u/%u<td>%s %s\n",
		    i + 1, suspect->name, label ?: "", suspect->score, fact->buggy, ranking->buggy,
		    fact->passing, ranking->passing, label ? fact->decider->function->name : "",
		    text);
	}
	add(page, "</table>\n");
}

static const struct change *creation(const struct model *model, const struct object *object)
{
	const struct change *change = model_change(model, 0);

	while (change->object != object)
		change++;
	return change;
}

/* The object of @model that was made most like @object was, and nearest to it in order. */
static struct object *counterpart(const struct model *model, const struct change *birth,
				  GPtrArray *taken)
{
	const struct frame *maker = frame_decider(birth->frame);
	struct object *nearest = NULL;
	double least = G_MAXDOUBLE;

	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		const struct frame *decider = frame_decider(change->frame);
		double distance = ABS((double)change->object->id - birth->object->id);

		if (change->kind != CHANGE_CREATE ||
		    change->object->group != birth->object->group ||
		    g_ptr_array_find(taken, change->object, NULL))
			continue;
		distance += 8 * (change->opcode != birth->opcode);
		distance += 8 * (!decider || !maker || decider->function != maker->function);
		distance += 64 * (change->object->graph != birth->object->graph);
		if (distance < least) {
			least = distance;
			nearest = change->object;
		}
	}
	return nearest;
}

static void add_focus(struct side sides[2], const GPtrArray *suspects, unsigned int count)
{
	for (guint i = 0; i < MIN(suspects->len, count); i++) {
		const struct object *object = ((struct suspect *)suspects->pdata[i])->object;
		struct object *twin =
			counterpart(sides[1].variant->model,
				    creation(sides[0].variant->model, object), sides[1].focus);

		g_ptr_array_add(sides[0].focus, (void *)object);
		if (twin)
			g_ptr_array_add(sides[1].focus, twin);
	}
}

static void add_source(GString *page, const struct side *side, const struct function *culprit)
{
	g_autofree char *ours = g_utf8_make_valid(side->variant->source, -1);
	g_autofree char *theirs = g_utf8_make_valid(side->other->variant->source, -1);
	g_auto(GStrv) lines = g_strsplit(ours, "\n", -1), others = g_strsplit(theirs, "\n", -1);
	g_autofree char *behaviour = run_describe(&side->variant->jit);

	add(page, "<pre>");
	for (char **line = lines; *line; line++) {
		bool common = g_strv_contains((const char **)others, *line);

		add(page, common ? "%s\n" : "<mark>%s</mark>\n", g_strchomp(*line));
	}
	add(page, "</pre><p>With the JIT it %s.</p>", behaviour);
}

static void add_drawing(GString *page, const struct side *side, const struct function *culprit)
{
	g_autofree char *svg = drawing_make(side->variant->model, side->focus, culprit);

	g_string_append(page, svg);
}

static void add_history(GString *page, const struct side *side, const struct function *culprit)
{
	const struct model *model = side->variant->model;
	unsigned int rows = 0;

	add(page, "<table><tr><th>Step<th>Function<th>Change\n");
	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		const struct frame *decider = frame_decider(change->frame);
		void *key = GSIZE_TO_POINTER(change_key(change));
		const char *kind = change->kind > CHANGE_OPCODE ? "routine" : "";
		g_autofree char *text = NULL;

		if (!decider || !g_ptr_array_find(side->focus, change->object, NULL) ||
		    (change->initial && change->kind != CHANGE_CREATE) || ++rows > MOST_ROWS)
			continue;
		text = change_describe(change);
		if (!g_hash_table_contains(side->other->keys, key))
			kind = "only";
		add(page, "<tr class='%s %s'><td>%u<td class=name>%s<td>%s\n", kind,
		    decider->function == culprit ? "culprit" : "", time, decider->function->name,
		    text);
	}
	add(page, "</table>");
	if (rows > MOST_ROWS)
		add(page, "<p>%u later changes are not shown.</p>", rows - MOST_ROWS);
}

static void add_pair(GString *page, const struct side sides[2], const struct function *culprit,
		     void (*add_part)(GString *, const struct side *, const struct function *))
{
	add(page, "<div class=pair>\n");
	for (int i = 0; i < 2; i++) {
		add(page, "<section><h3>%s</h3>\n", sides[i].title);
		add_part(page, &sides[i], culprit);
		add(page, "</section>\n");
	}
	add(page, "</div>\n");
}

static void add_comparison(GString *page, const struct ranking *ranking,
			   const struct function *culprit)
{
	struct side sides[2] = { { "The test", ranking->test, .other = &sides[1] },
				 { "A passing variant", ranking->contrast, .other = &sides[0] } };

	for (int i = 0; i < 2; i++) {
		const struct model *model = sides[i].variant->model;

		sides[i].focus = g_ptr_array_new();
		sides[i].keys = g_hash_table_new(NULL, NULL);
		for (guint time = 0; time < model->changes->len; time++)
			g_hash_table_add(sides[i].keys,
					 GSIZE_TO_POINTER(change_key(model_change(model, time))));
	}
	add_focus(sides, ranking->nodes, FOCUS_NODES);
	add_focus(sides, ranking->instructions, FOCUS_INSTRUCTIONS);
	add(page, "<h2>Programs</h2>\n");
	add_pair(page, sides, culprit, add_source);
	add(page,
	    "<h2>Graphs</h2>\n<p>The <mark>most suspicious nodes</mark> and their counterparts, "
	    "each with every opcode that it had. An arrow leads from an input to its user. What is "
	    "dashed was removed. %s <b class=cut>cut the red edges</b> and "
	    "<b class=added>made the blue ones</b>.</p>\n",
	    culprit->name);
	add_pair(page, sides, culprit, add_drawing);
	add(page,
	    "<h2>History</h2>\n<p>The changes to those nodes and to the most suspicious "
	    "instruction. <mark>Marked</mark> changes have no like on the other side.</p>\n"
	    "<input type=checkbox id=all> <label for=all>Also show the changes of types, inputs "
	    "and operands that both sides have</label>\n");
	add_pair(page, sides, culprit, add_history);
	for (int i = 0; i < 2; i++) {
		g_ptr_array_unref(sides[i].focus);
		g_hash_table_unref(sides[i].keys);
	}
}

void report_html_check(const char *path)
{
	g_autofree char *dot = g_find_program_in_path("dot");
	g_autofree char *folder = g_path_get_dirname(path);

	if (!dot)
		die("--html needs Graphviz; install the package graphviz");
	if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK))
		die("cannot write %s: %m", path);
}

void report_html(const struct ranking *ranking, unsigned int top, const char *path)
{
	const struct suspect *first = ranking->functions->pdata[0];
	const struct variant *test = ranking->test;
	g_autofree char *without = run_describe(&test->reference), *with = run_describe(&test->jit);
	g_autoptr(GString) page = g_string_new(head);
	FILE *file;

	add(page, "<title>%s: reprieve localize</title>\n<h1>First suspect: %s</h1>\n",
	    test->description, first->name);
	add(page,
	    "<p>Without the JIT, <code>%s</code> %s. With it, it %s. The ranking compares %u buggy "
	    "and %u passing compilations; the tables count those that hold each piece of "
	    "evidence.</p>\n",
	    test->description, without, with, ranking->buggy, ranking->passing);
	add_suspects(page, ranking, "Functions", ranking->functions, top);
	add_comparison(page, ranking, first->evidence[0].fact->decider->function);
	add_suspects(page, ranking, "Nodes", ranking->nodes, top);
	add_suspects(page, ranking, "Instructions", ranking->instructions, top);
	file = fopen(path, "we");
	if (!file || fputs(page->str, file) < 0 || fclose(file))
		die("cannot write %s: %m", path);
}
