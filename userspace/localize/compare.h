/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranks the test's functions, nodes and instructions by how their facts follow the bug. */
#ifndef LOCALIZE_COMPARE_H
#define LOCALIZE_COMPARE_H

#include "localize/facts.h"

#define SUSPECT_EVIDENCE 3

struct evidence {
	const struct fact *fact;
	const struct change *change; /* the occurrence that is meant, unless the fact is a visit */
	double score;
};

struct suspect {
	const char *name;
	const struct object *object; /* NULL for a function */
	double score; /* 1 for the best function */
	double bulk; /* a function's: the sum of the cubes of its facts' scores */
	double lead; /* a function's: by how much its best callee outscores it */
	struct evidence evidence[SUSPECT_EVIDENCE]; /* best first */
	unsigned int evidence_count;
};

struct ranking {
	const struct variant *test;
	const struct variant *contrast; /* the nearest passing variant without the best evidence */
	unsigned int buggy, passing; /* the distinct models that were compared */
	unsigned int facts, shared, unique; /* the test's; after intersection; after subtraction */
	GPtrArray *functions, *nodes, *instructions; /* struct suspect, best first */
};

/* The first variant is the test. False if no passing model lacks any fact of the test's. */
bool compare(const GPtrArray *variants, struct ranking *ranking);

char *evidence_describe(const struct evidence *evidence);

#endif
