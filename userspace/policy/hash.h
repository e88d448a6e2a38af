/* SPDX-License-Identifier: GPL-2.0-only */
/* FNV-1a, for names of files and keys of tables. It guards nothing against a forger. */
#ifndef POLICY_HASH_H
#define POLICY_HASH_H

#include <stdint.h>
#include <string.h>

#define HASH_START 0xcbf29ce484222325

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
	return hash;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text) + 1);
}

#endif
