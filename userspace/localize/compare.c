// SPDX-License-Identifier: GPL-2.0-only
#include "localize/compare.h"

#include <inttypes.h>
#include <math.h>

#include "localize/score.h"

#define BULK_WEIGHT 0.5
#define CALLER_SHARE 0.5
/* A node that was cut out of another's inputs has nearly that one's share in the change. */
#define BYPASSED_FACTOR 0.9

struct board {
	GHashTable *by_subject;
	GPtrArray *suspects;
};

/* Two blocks of one function that ran for one node say much the same. */
static bool reads_alike(const struct evidence *a, const struct evidence *b)
{
	if (a->change || b->change)
		return a->change == b->change;
	return a->fact->decider->function == b->fact->decider->function &&
	       a->fact->object == b->fact->object;
}

static int by_evidence_score(const void *a, const void *b, void *unused)
{
	double first = ((const struct evidence *)a)->score;
	double second = ((const struct evidence *)b)->score;

	return (first < second) - (first > second);
}

static void keep_evidence(struct suspect *suspect, struct evidence evidence)
{
	unsigned int place = 0;

	while (place < suspect->evidence_count &&
	       !reads_alike(&suspect->evidence[place], &evidence))
		place++;
	if (place == suspect->evidence_count && place < SUSPECT_EVIDENCE)
		suspect->evidence_count++;
	place = MIN(place, SUSPECT_EVIDENCE - 1);
	if (evidence.score > suspect->evidence[place].score)
		suspect->evidence[place] = evidence;
	g_qsort_with_data(suspect->evidence, suspect->evidence_count, sizeof(evidence),
			  by_evidence_score, NULL);
}

/* A node is named by the opcode that it had at its best evidence. */
static struct suspect *accuse(struct board *board, const void *subject, const char *name,
			      struct evidence evidence)
{
	struct suspect *suspect = g_hash_table_lookup(board->by_subject, subject);

	if (!suspect) {
		suspect = g_new0(struct suspect, 1);
		g_hash_table_insert(board->by_subject, (void *)subject, suspect);
		g_ptr_array_add(board->suspects, suspect);
	}
	if (evidence.score > suspect->score) {
		suspect->score = evidence.score;
		suspect->name = name;
	}
	keep_evidence(suspect, evidence);
	return suspect;
}

static int by_score(const void *a, const void *b)
{
	double first = (*(struct suspect **)a)->score, second = (*(struct suspect **)b)->score;

	return (first < second) - (first > second);
}

/*
 * A function may be wrong in what it does with a callee's answer, on a path that it always takes.
 * So one that is suspected over the same node as its callee moves part of the way up to it.
 */
static void raise_callers(const struct board *board)
{
	for (guint i = 0; i < board->suspects->len; i++) {
		const struct suspect *callee = board->suspects->pdata[i];
		const struct fact *fact = callee->evidence[0].fact;

		for (const struct frame *frame = fact->decider; frame; frame = frame->caller) {
			struct suspect *caller =
				g_hash_table_lookup(board->by_subject, frame->function);

			if (caller && caller->evidence[0].fact->object == fact->object &&
			    frame->function->weight >= fact->decider->function->weight)
				caller->lead = MAX(caller->lead, callee->score - caller->score);
		}
	}
	for (guint i = 0; i < board->suspects->len; i++) {
		struct suspect *suspect = board->suspects->pdata[i];

		suspect->score += CALLER_SHARE * suspect->lead;
	}
}

/* A function's score is its best fact's, raised by how many it has that are nearly as good. */
static void rank_functions(const struct facts *facts, struct board *board)
{
	double best = 0;

	for (guint i = 0; i < facts->all->len; i++) {
		const struct fact *fact = facts->all->pdata[i];
		const struct function *function = fact->decider->function;
		struct suspect *suspect;

		if (!fact->score)
			continue;
		suspect = accuse(board, function, function->name,
				 (struct evidence){ fact, fact->change, fact->score });
		suspect->bulk += pow(fact->score, 3);
	}
	for (guint i = 0; i < board->suspects->len; i++) {
		struct suspect *suspect = board->suspects->pdata[i];

		suspect->score *= 1 + BULK_WEIGHT * log(suspect->bulk / pow(suspect->score, 3));
		best = MAX(best, suspect->score);
	}
	raise_callers(board);
	for (guint i = 0; i < board->suspects->len; i++)
		((struct suspect *)board->suspects->pdata[i])->score /= best;
	g_ptr_array_sort(board->suspects, by_score);
}

/* A fact's share of its function's score. */
static struct evidence share(const struct board *functions, const struct fact *fact,
			     const struct change *change)
{
	const struct suspect *function =
		g_hash_table_lookup(functions->by_subject, fact->decider->function);

	return (struct evidence){ fact, change,
				  function->score * fact->score / function->evidence[0].score };
}

static void accuse_object(struct board boards[], const struct object *object, const char *opcode,
			  struct evidence evidence)
{
	accuse(&boards[object->group], object, opcode, evidence)->object = object;
}

/* How much of the blame for @change its function already bears for work on the same node. */
static double blame_nearby(const struct board *nodes, const struct change *change)
{
	const struct suspect *node = g_hash_table_lookup(nodes->by_subject, change->object);
	const struct function *function = frame_decider(change->frame)->function;

	for (unsigned int i = 0; node && i < node->evidence_count; i++)
		if (node->evidence[i].fact->decider->function == function)
			return node->evidence[i].score;
	return 0;
}

static void rank_objects(const struct facts *facts, const struct model *model,
			 const struct board *functions, struct board boards[])
{
	for (guint i = 0; i < facts->all->len; i++) {
		const struct fact *fact = facts->all->pdata[i];

		if (fact->score && fact->visit && fact->object)
			accuse_object(boards, fact->object, fact->visit->opcode,
				      share(functions, fact, NULL));
	}
	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		const struct fact *fact = facts_find(facts, change);
		struct evidence evidence = { fact, change };

		if (!fact)
			continue;
		if (fact->score) {
			evidence = share(functions, fact, change);
			accuse_object(boards, change->object, change->opcode, evidence);
		}
		if (change->kind != CHANGE_REPLACE || !change->before.node)
			continue;
		evidence.score = MAX(evidence.score, blame_nearby(&boards[GROUP_NODE], change));
		evidence.score *= BYPASSED_FACTOR;
		if (evidence.score)
			accuse_object(boards, change->before.node, change->before.text, evidence);
	}
	g_ptr_array_sort(boards[GROUP_NODE].suspects, by_score);
	g_ptr_array_sort(boards[GROUP_INSTRUCTION].suspects, by_score);
}

static const struct variant *find_contrast(const struct facts *facts, const struct fact *best)
{
	const struct variant *test = facts->samples->pdata[0], *nearest = NULL;
	unsigned int least = G_MAXUINT;

	for (guint sample = facts->buggy; sample < facts->samples->len; sample++) {
		const struct variant *variant = facts->samples->pdata[sample];
		unsigned int distance =
			ABS((int)variant->model->changes->len - (int)test->model->changes->len);

		for (guint i = 0; i < facts->all->len; i++)
			distance += !((struct fact *)facts->all->pdata[i])->held[sample];
		if (!best->held[sample] && distance < least) {
			least = distance;
			nearest = variant;
		}
	}
	return nearest;
}

bool compare(const GPtrArray *variants, struct ranking *ranking)
{
	g_autoptr(GHashTable) by_subject = g_hash_table_new(NULL, NULL);
	const struct variant *test = variants->pdata[0];
	struct board functions, objects[2];
	const struct suspect *first;
	struct facts facts;

	if (!test->model)
		return false;
	facts_count(&facts, variants);
	if (!facts.passing)
		return false;
	*ranking = (struct ranking){
		.test = test,
		.buggy = facts.buggy,
		.passing = facts.passing,
		.facts = facts.all->len,
		.functions = g_ptr_array_new(),
		.nodes = g_ptr_array_new(),
		.instructions = g_ptr_array_new(),
	};
	functions = (struct board){ by_subject, ranking->functions };
	objects[GROUP_NODE] = (struct board){ by_subject, ranking->nodes };
	objects[GROUP_INSTRUCTION] = (struct board){ by_subject, ranking->instructions };
	for (guint i = 0; i < facts.all->len; i++) {
		const struct fact *fact = facts.all->pdata[i];

		ranking->shared += fact->buggy == facts.buggy;
		ranking->unique += fact->buggy == facts.buggy && !fact->passing;
	}
	score_facts(&facts);
	rank_functions(&facts, &functions);
	if (!ranking->functions->len)
		return false;
	rank_objects(&facts, test->model, &functions, objects);
	first = ranking->functions->pdata[0];
	ranking->contrast = find_contrast(&facts, first->evidence[0].fact);
	return true;
}

char *evidence_describe(const struct evidence *evidence)
{
	const struct visit *visit = evidence->fact->visit;
	g_autofree char *label = NULL;

	if (evidence->change)
		return change_describe(evidence->change);
	if (!visit->subject)
		return g_strdup_printf("ran its code at %#" PRIx64, visit->block);
	label = object_label(visit->subject);
	return g_strdup_printf("ran its code at %#" PRIx64 " for %s %s", visit->block,
			       visit->opcode, label);
}
