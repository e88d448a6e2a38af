// SPDX-License-Identifier: GPL-2.0-only
#include "binary/table.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

/* Keys are stored inverted, so that a zeroed entry is free and 0 is a key. */
static struct table_entry *find(const struct table *table, uint64_t stored)
{
	size_t mask = table->capacity - 1, i = hash_mix(0, stored) & mask;

	while (table->entries[i].key && table->entries[i].key != stored)
		i = (i + 1) & mask;
	return &table->entries[i];
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = old.capacity ? old.capacity * 4 : 64;
	table->entries = xcalloc(table->capacity, sizeof(*table->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].key)
			*find(table, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

static uint64_t stored_form(uint64_t key)
{
	return ~key ?: 1;
}

uint64_t *table_slot(struct table *table, uint64_t key)
{
	struct table_entry *entry;

	if (table->count * 2 >= table->capacity)
		grow(table);
	entry = find(table, stored_form(key));
	table->count += !entry->key;
	entry->key = stored_form(key);
	return &entry->value;
}

uint64_t table_get(const struct table *table, uint64_t key)
{
	return table->count ? find(table, stored_form(key))->value : 0;
}

void table_deinit(struct table *table)
{
	free(table->entries);
	*table = (struct table){ 0 };
}

void table_free_values(struct table *table)
{
	for (size_t i = 0; i < table->capacity; i++)
		free((void *)table->entries[i].value);
	table_deinit(table);
}
