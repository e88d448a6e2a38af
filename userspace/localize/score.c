// SPDX-License-Identifier: GPL-2.0-only
/*
 * A strict intersection and subtraction is brittle. A passing variant often holds the faulty
 * decision harmlessly, and a buggy one may reach a sibling of the faulty rule. What survives is
 * then mostly the fault's consequences, or nothing. So both steps are graded. docs/localize.md
 * gives the formula, and the bugs on which its constants were chosen.
 */
#include "localize/score.h"

#include <math.h>

/* A distant variant is likelier than a near one to have found another bug. */
#define DISTANT_WEIGHT 0.3
#define LEAST_PRESENCE 0.25
#define INTERSECTION_STRICTNESS 16
#define SUBTRACTION_EXPONENT 0.75
#define CONSEQUENCE_DISCOUNT 0.3
#define DISPATCH_FACTOR 0.5
#define DISPATCH_MOST_FACTS 6
/* Facts below this part of the best one's score are noise. */
#define NOISE 0.1

static double own_score(const struct facts *facts, const struct fact *fact)
{
	double absent = 1 - (double)fact->passing / facts->passing, present = 0, all = 0;

	for (unsigned int i = 0; i < facts->buggy; i++) {
		const struct variant *variant = facts->samples->pdata[i];
		double weight = variant->distant ? DISTANT_WEIGHT : 1;

		all += weight;
		present += fact->held[i] * weight;
	}
	if (present < LEAST_PRESENCE * all)
		return 0;
	/* The fewer passing models hold a fact, the more it is forgiven for missing a buggy one. */
	return pow(present / all, 1 + INTERSECTION_STRICTNESS * (1 - absent)) *
	       pow(absent, SUBTRACTION_EXPONENT) * fact->decider->function->weight;
}

/* The part of the passing samples without @fact that are also without @earlier. */
static double overlap(const struct facts *facts, const struct fact *fact,
		      const struct fact *earlier)
{
	unsigned int both = 0;

	for (guint i = facts->buggy; i < facts->samples->len; i++)
		both += !fact->held[i] && !earlier->held[i];
	return (double)both / (facts->passing - fact->passing);
}

/* What follows a suspicious change is suspicious too, but says less. */
static void discount_consequences(const struct facts *facts, double best)
{
	const struct fact *cause = NULL;
	double cause_score = 0;

	for (guint i = 0; i < facts->all->len; i++) {
		struct fact *fact = facts->all->pdata[i];
		double score = fact->score;

		if (score < NOISE * best || !score) {
			fact->score = 0;
			continue;
		}
		if (cause && cause->decider->function != fact->decider->function)
			fact->score *= 1 - CONSEQUENCE_DISCOUNT * MIN(1, cause_score / score) *
						   overlap(facts, fact, cause);
		if (fact->change && score > cause_score) {
			cause = fact;
			cause_score = score;
		}
	}
}

/* The facts of one function that the same samples hold. */
struct cluster {
	GPtrArray *facts;
	bool dispatches;
};

static void cluster_free(void *cluster)
{
	g_ptr_array_unref(((struct cluster *)cluster)->facts);
	g_free(cluster);
}

static GBytes *cluster_key(const struct facts *facts, const struct function *function,
			   const struct fact *fact)
{
	GByteArray *key = g_byte_array_new();

	g_byte_array_append(key, (const void *)&function, sizeof(function));
	g_byte_array_append(key, (const void *)fact->held, facts->samples->len);
	return g_byte_array_free_to_bytes(key);
}

static void mark_dispatchers(const struct facts *facts, GHashTable *clusters,
			     const struct fact *fact)
{
	const struct function *callee = fact->decider->function;

	for (const struct frame *frame = fact->decider->caller; frame; frame = frame->caller) {
		g_autoptr(GBytes) key = cluster_key(facts, frame->function, fact);
		struct cluster *cluster = g_hash_table_lookup(clusters, key);

		if (cluster && frame->function != callee &&
		    frame->function->weight <= callee->weight)
			cluster->dispatches = true;
	}
}

/* A few blocks that run exactly when some callee's do are a case of a switch, not a decision. */
static void discount_dispatch(const struct facts *facts)
{
	g_autoptr(GHashTable) clusters = g_hash_table_new_full(
		g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, cluster_free);
	struct cluster *cluster;
	GHashTableIter each;

	for (guint i = 0; i < facts->all->len; i++) {
		struct fact *fact = facts->all->pdata[i];
		g_autoptr(GBytes) key = cluster_key(facts, fact->decider->function, fact);

		cluster = g_hash_table_lookup(clusters, key);
		if (!cluster) {
			cluster = g_new0(struct cluster, 1);
			cluster->facts = g_ptr_array_new();
			g_hash_table_insert(clusters, g_steal_pointer(&key), cluster);
		}
		g_ptr_array_add(cluster->facts, fact);
	}
	for (g_hash_table_iter_init(&each, clusters);
	     g_hash_table_iter_next(&each, NULL, (void **)&cluster);)
		mark_dispatchers(facts, clusters, cluster->facts->pdata[0]);
	for (g_hash_table_iter_init(&each, clusters);
	     g_hash_table_iter_next(&each, NULL, (void **)&cluster);) {
		if (!cluster->dispatches || cluster->facts->len > DISPATCH_MOST_FACTS)
			continue;
		for (guint i = 0; i < cluster->facts->len; i++)
			((struct fact *)cluster->facts->pdata[i])->score *= DISPATCH_FACTOR;
	}
}

void score_facts(const struct facts *facts)
{
	double best = 0;

	for (guint i = 0; i < facts->all->len; i++) {
		struct fact *fact = facts->all->pdata[i];

		fact->score = own_score(facts, fact);
		best = MAX(best, fact->score);
	}
	discount_consequences(facts, best);
	discount_dispatch(facts);
}
