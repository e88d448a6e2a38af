/* SPDX-License-Identifier: GPL-2.0-only */
/* A map from an address to a word. A zeroed table is empty. */
#ifndef BINARY_TABLE_H
#define BINARY_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct table_entry {
	uint64_t key, value;
};

struct table {
	struct table_entry *entries;
	size_t capacity, count;
};

/* The value of @key, made as 0 if new. The pointer holds until the next call. */
uint64_t *table_slot(struct table *table, uint64_t key);
uint64_t table_get(const struct table *table, uint64_t key);
void table_deinit(struct table *table);
/* For a table whose values are pointers from malloc(). */
void table_free_values(struct table *table);

static inline uint64_t table_key(const struct table_entry *entry)
{
	return ~entry->key;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

#endif
