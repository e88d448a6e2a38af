/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fact is something in a model that another model can have too: a change, less the identities
 * of its objects, or a block of the compiler that ran. This counts the test's facts in the others.
 */
#ifndef LOCALIZE_FACTS_H
#define LOCALIZE_FACTS_H

#include "localize/model.h"
#include "localize/variant.h"

struct fact {
	const struct change *change; /* its first occurrence in the test is this, or else */
	const struct visit *visit;
	const struct frame *decider;
	const struct object *object;

	bool *held; /* for each sample */
	unsigned int buggy, passing; /* how many samples hold it */
	double score;
};

struct facts {
	/*
	 * The variants with distinct models, the buggy ones first. A passing variant whose history
	 * is a buggy one's is left out: it has the same wrong code, and merely does not show it.
	 */
	GPtrArray *samples;
	unsigned int buggy, passing;

	GPtrArray *all; /* in order of time */
	GHashTable *by_key;
};

/* The first variant is the test, and must have a model. */
void facts_count(struct facts *facts, const GPtrArray *variants);

/* Equal for changes that are the same fact. 0 for a change made from outside the compiler. */
uint64_t change_key(const struct change *change);
/* The fact that a change in the test's model is an occurrence of, or NULL. */
struct fact *facts_find(const struct facts *facts, const struct change *change);

#endif
