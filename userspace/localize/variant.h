/* SPDX-License-Identifier: GPL-2.0-only */
/* The test and the programs made from it. */
#ifndef LOCALIZE_VARIANT_H
#define LOCALIZE_VARIANT_H

#include "localize/runner.h"

#define VARIANT_MAX_BYTES (64 * 1024)

enum label {
	LABEL_NONE, /* not run */
	LABEL_BUGGY,
	LABEL_PASSING,
	LABEL_BROKEN, /* it fails without the JIT, where the test does not */
	LABEL_HUNG,
	LABEL_COUNT,
};

struct variant {
	char *path, *source;
	char *description; /* how it differs from its parent, or the user's name for it */
	const struct variant *parent;
	bool given; /* by the user */
	bool distant; /* more than one edit from the test */
	bool cold; /* it differs from its parent only outside functions and loops */
	enum label label;
	struct run reference, jit, traced;
	struct model *model;
};

struct variants {
	const char *folder;
	GPtrArray *all; /* the test is the first */
	GHashTable *sources;
};

extern const char *const label_names[LABEL_COUNT];

void variants_init(struct variants *variants, const char *folder);
/* Takes both strings. NULL if there is a variant with that source already. */
struct variant *variants_add(struct variants *variants, const struct variant *parent, char *source,
			     char *description);
struct variant *variants_add_file(struct variants *variants, const char *path);
/* A glob that matches the path of every variant. */
char *variants_pattern(const struct variants *variants);
unsigned int variants_count(const struct variants *variants, enum label label);
/* Lists them in variants.tsv. */
void variants_write_index(const struct variants *variants);

#endif
