// SPDX-License-Identifier: GPL-2.0-only
#include "localize/facts.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

uint64_t change_key(const struct change *change)
{
	const struct frame *decider = frame_decider(change->frame);
	uint64_t key;

	if (!decider)
		return 0;
	key = mix(mix(1, (uintptr_t)decider->function), (uintptr_t)change->opcode);
	key = mix(mix(key, change->kind), change->slot);
	return mix(mix(key, (uintptr_t)change->before.kind), (uintptr_t)change->after.kind);
}

static uint64_t visit_key(const struct visit *visit)
{
	return mix(mix(0, (uintptr_t)visit->frame->function), visit->block);
}

static struct fact *find(const struct facts *facts, uint64_t key)
{
	return g_hash_table_lookup(facts->by_key, &key);
}

struct fact *facts_find(const struct facts *facts, const struct change *change)
{
	return find(facts, change_key(change));
}

/* A digest of the set of its changes: as facts, or @exactly, with their values. */
static uint64_t digest(const struct model *model, bool exactly)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	uint64_t sum = 0;

	for (guint time = 0; time < model->changes->len; time++) {
		const struct change *change = model_change(model, time);
		uint64_t key = mix(change_key(change), exactly ? (uintptr_t)change->after.text : 0);

		if (g_hash_table_add(seen, GSIZE_TO_POINTER(key)))
			sum += key;
	}
	return sum;
}

static unsigned int add_samples(struct facts *facts, const GPtrArray *variants, enum label label,
				GHashTable *wrong_code)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < variants->len; i++) {
		struct variant *variant = variants->pdata[i];
		void *exact;

		if (!variant->model || variant->label != label)
			continue;
		exact = GSIZE_TO_POINTER(digest(variant->model, true));
		if (label == LABEL_BUGGY)
			g_hash_table_add(wrong_code, exact);
		else if (g_hash_table_contains(wrong_code, exact))
			continue;
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(digest(variant->model, false))))
			g_ptr_array_add(facts->samples, variant);
	}
	return g_hash_table_size(seen);
}

static void add_fact(struct facts *facts, uint64_t key, struct fact fact)
{
	struct fact *copy;

	if (!fact.decider || find(facts, key))
		return;
	fact.held = g_new0(bool, facts->samples->len);
	copy = g_memdup2(&fact, sizeof(fact));
	g_ptr_array_add(facts->all, copy);
	g_hash_table_insert(facts->by_key, g_memdup2(&key, sizeof(key)), copy);
}

static void add_facts(struct facts *facts, const struct model *model)
{
	guint next = 0;

	for (guint time = 0; time <= model->changes->len; time++) {
		const struct change *change;

		for (; next < model->visits->len && model_visit(model, next)->time == time;
		     next++) {
			const struct visit *visit = model_visit(model, next);

			/* A helper's path is shared by its callers, so it speaks of none. */
			if (!visit->frame->function->helper)
				add_fact(
					facts, visit_key(visit),
					(struct fact){ NULL, visit, visit->frame, visit->subject });
		}
		if (time == model->changes->len)
			break;
		change = model_change(model, time);
		add_fact(facts, change_key(change),
			 (struct fact){ change, NULL, frame_decider(change->frame),
					change->object });
	}
}

static void hold(const struct facts *facts, struct fact *fact, unsigned int sample)
{
	if (!fact || fact->held[sample])
		return;
	fact->held[sample] = true;
	if (sample < facts->buggy)
		fact->buggy++;
	else
		fact->passing++;
}

void facts_count(struct facts *facts, const GPtrArray *variants)
{
	g_autoptr(GHashTable) wrong_code = g_hash_table_new(NULL, NULL);
	const struct variant *test = variants->pdata[0];

	facts->samples = g_ptr_array_new();
	facts->buggy = add_samples(facts, variants, LABEL_BUGGY, wrong_code);
	facts->passing = add_samples(facts, variants, LABEL_PASSING, wrong_code);
	facts->all = g_ptr_array_new();
	facts->by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
	add_facts(facts, test->model);
	for (guint sample = 0; sample < facts->samples->len; sample++) {
		const struct model *model =
			((struct variant *)facts->samples->pdata[sample])->model;

		for (guint i = 0; i < model->visits->len; i++)
			hold(facts, find(facts, visit_key(model_visit(model, i))), sample);
		for (guint time = 0; time < model->changes->len; time++)
			hold(facts, facts_find(facts, model_change(model, time)), sample);
	}
}
