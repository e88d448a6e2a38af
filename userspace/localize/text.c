// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "localize/report.h"
#include "localize/terminal.h"

/* Past this rank a suspect gets only its best evidence. */
#define DETAILED 3

static void G_GNUC_PRINTF(1, 2) line(const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	safe = printable(text);
	puts(safe);
}

static void print_suspect(const struct ranking *ranking, const struct suspect *suspect,
			  unsigned int rank)
{
	g_autofree char *label = suspect->object ? object_label(suspect->object) : NULL;
	g_autofree char *name = g_strjoin(" ", suspect->name, label, NULL);
	bool removed = suspect->object && suspect->object->removal >= 0;

	line("%3u  %.2f  %s%s", rank, suspect->score, name, removed ? " (removed)" : "");
	for (unsigned int i = 0; i < (rank <= DETAILED ? suspect->evidence_count : 1); i++) {
		const struct fact *fact = suspect->evidence[i].fact;
		g_autofree char *text = evidence_describe(&suspect->evidence[i]);

		line("           %u/%u buggy, %u/%u passing: %s%s%s", fact->buggy, ranking->buggy,
		     fact->passing, ranking->passing,
		     suspect->object ? fact->decider->function->name : "",
		     suspect->object ? " " : "", text);
	}
}

static void print_suspects(const struct ranking *ranking, const char *title,
			   const GPtrArray *suspects, unsigned int top)
{
	printf("\n%s\n", title);
	if (!suspects->len)
		puts("     none stands out");
	for (guint i = 0; i < MIN(suspects->len, top); i++)
		print_suspect(ranking, suspects->pdata[i], i + 1);
}

void report_text(const struct ranking *ranking, unsigned int top)
{
	const struct variant *test = ranking->test;
	g_autofree char *without = run_describe(&test->reference), *with = run_describe(&test->jit);

	line("Without the JIT, %s %s.", test->description, without);
	line("With it, it %s.", with);
	line("Its compilation has %u nodes and %u instructions, and %u distinct facts.",
	     test->model->counts[GROUP_NODE], test->model->counts[GROUP_INSTRUCTION],
	     ranking->facts);
	line("%u facts hold in all %u buggy models, and %u of those in none of %u passing models.",
	     ranking->shared, ranking->buggy, ranking->unique, ranking->passing);
	print_suspects(ranking, "Functions", ranking->functions, top);
	print_suspects(ranking, "Nodes", ranking->nodes, top);
	print_suspects(ranking, "Instructions", ranking->instructions, top);
}
