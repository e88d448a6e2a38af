/* SPDX-License-Identifier: GPL-2.0-only */
/* All that is known about one engine. docs/localize.md describes the file. */
#ifndef LOCALIZE_PROFILE_H
#define LOCALIZE_PROFILE_H

#include <glib.h>

#include "localize/formula.h"

struct weight {
	char **patterns;
	double value;
};

/* The lists end in NULL and are never NULL themselves. The strings are NULL when absent. */
struct profile {
	char *name, *folder;

	char **probe, **versions;
	char **flags, **no_jit;
	char **drivers;
	char *print, *hint;

	char *namespace;
	char **helpers;
	GArray *weights; /* struct weight */

	char **allocators;
	struct formula type_bits;
	struct formula opcode_number, operand_kind, operand_number;
	char **operand_kinds;
	char *opcode_printer;

	GPtrArray *tracer_options;
};

struct profile *profile_load(const char *path, GError **error);
void profile_free(struct profile *profile);

/* Whether one of the globs in @patterns matches @text. */
bool patterns_match(char **patterns, const char *text);

/* How much a decision by @function counts: the first weight that names it, or 1. */
double profile_weight(const struct profile *profile, const char *function);

#endif
