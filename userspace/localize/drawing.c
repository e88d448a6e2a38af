// SPDX-License-Identifier: GPL-2.0-only
#include "localize/drawing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "localize/terminal.h"

#define MOST_EDGES 11

struct edge {
	const struct object *input, *user;
	unsigned int slot;
	const struct function *added_by, *removed_by;
	bool removed;
	int interest;
};

static const struct function *author(const struct change *change)
{
	return change->frame ? frame_decider(change->frame)->function : NULL;
}

static void close_edge(GArray *edges, const struct change *change)
{
	for (guint i = edges->len; i--;) {
		struct edge *edge = &g_array_index(edges, struct edge, i);

		if (edge->user == change->object && edge->slot == change->slot && !edge->removed) {
			edge->removed = true;
			edge->removed_by = author(change);
			return;
		}
	}
}

static int by_interest(const void *a, const void *b)
{
	return ((const struct edge *)b)->interest - ((const struct edge *)a)->interest;
}

/* The most telling of the edges that ever touched the focus. */
static GArray *choose_edges(const struct model *model, GPtrArray *focus,
			    const struct function *culprit)
{
	GArray *edges = g_array_new(FALSE, FALSE, sizeof(struct edge));

	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		struct edge edge = { change->after.node, change->object, change->slot,
				     author(change) };

		if (change->before.node)
			close_edge(edges, change);
		edge.interest = 3 * g_ptr_array_find(focus, edge.user, NULL) +
				2 * g_ptr_array_find(focus, edge.input, NULL);
		if (edge.input && edge.interest)
			g_array_append_val(edges, edge);
	}
	for (guint i = 0; i < edges->len; i++) {
		struct edge *edge = &g_array_index(edges, struct edge, i);

		edge->interest += 4 * (edge->added_by == culprit || edge->removed_by == culprit);
		/* Inputs that carry values come first, before effect and control. */
		edge->interest += !edge->removed + (edge->slot < 2);
	}
	g_array_sort(edges, by_interest);
	return g_array_set_size(edges, MIN(edges->len, MOST_EDGES));
}

static void write_node(FILE *dot, const struct model *model, const struct object *node, bool focal)
{
	g_autofree char *label = object_label(node);
	const char *previous = NULL;

	fprintf(dot, "n%u [style=\"filled,rounded%s\" fillcolor=\"%s\" label=<<b>%s</b>",
		node->index, node->removal >= 0 ? ",dashed" : "", focal ? "#ffe9a8" : "white",
		label);
	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		g_autofree char *opcode = NULL, *escaped = NULL;

		if (change->object != node || change->kind > CHANGE_OPCODE ||
		    change->after.text == previous)
			continue;
		opcode = printable(change->after.text);
		escaped = g_markup_escape_text(opcode, -1);
		fprintf(dot, "<br/>%s%s", previous ? "&#8594; " : "", escaped);
		previous = change->after.text;
	}
	fputs(">]\n", dot);
}

static void write_graph(FILE *dot, const struct model *model, GPtrArray *focus,
			const struct function *culprit)
{
	g_autoptr(GArray) edges = choose_edges(model, focus, culprit);
	g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);

	fputs("digraph { rankdir=LR bgcolor=transparent nodesep=0.15 ranksep=0.35\n"
	      "node [shape=box fontname=Helvetica fontsize=11]\n"
	      "edge [fontname=Helvetica fontsize=10 arrowsize=0.7]\n",
	      dot);
	for (guint i = 0; i < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		const char *look = edge->removed_by == culprit ? "color=\"#c62828\" penwidth=2" :
				   edge->added_by == culprit   ? "color=\"#1565c0\" penwidth=2" :
								 "color=gray45";

		fprintf(dot, "n%u -> n%u [label=\" %u\" style=%s %s]\n", edge->input->index,
			edge->user->index, edge->slot, edge->removed ? "dashed" : "solid", look);
		g_hash_table_add(drawn, (void *)edge->input);
		g_hash_table_add(drawn, (void *)edge->user);
	}
	for (guint i = 0; i < model->objects->len; i++) {
		const struct object *object = model->objects->pdata[i];
		bool focal = g_ptr_array_find(focus, object, NULL);

		if (object->group == GROUP_NODE && (focal || g_hash_table_contains(drawn, object)))
			write_node(dot, model, object, focal);
	}
	fputs("}\n", dot);
}

static void read_from(void *file)
{
	dup2(*(int *)file, STDIN_FILENO);
}

char *drawing_make(const struct model *model, GPtrArray *focus, const struct function *culprit)
{
	int file = memfd_create("graph", MFD_CLOEXEC), status;
	FILE *dot = fdopen(file, "w");
	g_autofree char *svg = NULL;
	GError *error = NULL;

	if (!dot)
		die("cannot make a file for the graph: %m");
	write_graph(dot, model, focus, culprit);
	rewind(dot);
	if (!g_spawn_sync(NULL, (char *[]){ "dot", "-Tsvg", NULL }, NULL, G_SPAWN_SEARCH_PATH,
			  read_from, &file, &svg, NULL, &status, &error) ||
	    !g_spawn_check_wait_status(status, &error))
		die("Graphviz cannot draw the graph: %s", error->message);
	fclose(dot);
	return g_strdup(strstr(svg, "<svg") ?: "");
}
