/* SPDX-License-Identifier: GPL-2.0-only */
/* How the verbs print. All text that passes through here is escaped. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <libsmartcols/libsmartcols.h>

#include "record/field.h"

enum {
	OUTPUT_MAX_WORD = 32
};

/* These last to the end of the enclosing block. */
#define WHEN(us) output_when((char[OUTPUT_MAX_WORD]){ 0 }, us)
#define SPAN(us) output_span((char[OUTPUT_MAX_WORD]){ 0 }, us)

char *output_when(char *out, uint64_t us);
char *output_span(char *out, uint64_t us);

void output_json(json_object *value);

/* One line of a description, with its label set right. */
void output_item(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Any field as a cell: "-" if it is missing. */
const char *output_cell(const json_object *object, const char *key);

/* @headings are between spaces. One that starts with > is of a column set right. */
struct libscols_table *table_new(const char *headings);
/* Takes a string for each column. */
void table_add(struct libscols_table *table, ...);
/* Prints it unless it is empty, after a blank line and @title unless that is NULL, and frees it. */
void table_print(struct libscols_table *table, const char *title);

#endif
