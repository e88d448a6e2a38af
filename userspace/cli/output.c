// SPDX-License-Identifier: GPL-2.0-only
#include "cli/output.h"

#include <err.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

char *output_when(char *out, uint64_t us)
{
	time_t seconds = us / 1000000;
	struct tm date;

	if (!localtime_r(&seconds, &date) || !strftime(out, OUTPUT_MAX_WORD, "%F %T", &date))
		snprintf(out, OUTPUT_MAX_WORD, "-");
	return out;
}

char *output_span(char *out, uint64_t us)
{
	if (us < 1000000)
		snprintf(out, OUTPUT_MAX_WORD, "%.1fms", us / 1e3);
	else
		snprintf(out, OUTPUT_MAX_WORD, "%.5gs", (us - us % 10000) / 1e6);
	return out;
}

void output_json(json_object *value)
{
	int pretty = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;

	puts(text_serialize(value, isatty(STDOUT_FILENO) ? pretty : JSON_C_TO_STRING_PLAIN));
}

void output_item(const char *label, const char *format, ...)
{
	char line[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	printf("%10s%c %s\n", label, *label ? ':' : ' ', TEXT(line));
}

const char *output_cell(const json_object *object, const char *key)
{
	return json_object_get_string(field_get(object, key)) ?: "-";
}

struct libscols_table *table_new(const char *headings)
{
	struct libscols_table *table = scols_new_table();
	char *rest = strdupa(headings), *heading;

	if (!table)
		errx(EXIT_FAILURE, "out of memory");
	setlocale(LC_CTYPE, ""); /* for the widths of characters */
	scols_table_enable_noencoding(table, true);
	scols_table_set_column_separator(table, "  ");
	/* A terminal folds a long row, where the library would cut or drop columns. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	while ((heading = strsep(&rest, " ")))
		scols_table_new_column(table, heading + (*heading == '>'), 0,
				       *heading == '>' ? SCOLS_FL_RIGHT : 0);
	return table;
}

void table_add(struct libscols_table *table, ...)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);
	char cell[TEXT_MAX];
	va_list cells;

	va_start(cells, table);
	for (size_t i = 0; line && i < scols_table_get_ncols(table); i++)
		scols_line_set_data(line, i,
				    text_escape(cell, sizeof(cell), va_arg(cells, char *)));
	va_end(cells);
}

void table_print(struct libscols_table *table, const char *title)
{
	if (!scols_table_is_empty(table)) {
		if (title)
			printf("\n%s:\n", title);
		scols_print_table(table);
	}
	scols_unref_table(table);
}
