// SPDX-License-Identifier: GPL-2.0-only
/* Reads back random exception tables, in each encoding that the format allows. */
#include "lib/callsite.h"

#include <stdlib.h>

#include "suite/harness.h"

enum {
	ULEB128 = 0x01,
	OMIT = 0xff,
	MAX_SITES = 40,
	MAX_OFFSET = MAX_SITES * 400,
};

struct buffer {
	size_t size;
	uint8_t bytes[4096];
};

static const struct {
	uint8_t code, width;
} encodings[] = { { 0x00, 8 }, { 0x02, 2 }, { 0x03, 4 }, { 0x9b, 4 }, { 0x0c, 8 }, { ULEB128 } };

static unsigned int seed = 1;

static unsigned int below(unsigned int bound)
{
	return rand_r(&seed) % bound;
}

static void put(struct buffer *buffer, const void *bytes, size_t size)
{
	CHECK(buffer->size + size <= sizeof(buffer->bytes));
	memcpy(buffer->bytes + buffer->size, bytes, size);
	buffer->size += size;
}

/* A width of 0 is LEB128. */
static void put_number(struct buffer *buffer, uint64_t value, size_t width)
{
	if (width) {
		put(buffer, &value, width);
		return;
	}
	do {
		put(buffer, &(uint8_t){ value % 128 | (value >= 128) << 7 }, 1);
		value /= 128;
	} while (value);
}

/* Type 1 is some class and type 2 is "...". Links go backwards, as a compiler's do. */
static const uint8_t actions[] = { 0, 0, 1, 0x7d, 2, 0, 1, 0x7d, 0x7f, 0, 0, 0x7d };

static const struct {
	unsigned int pad, action;
	enum callsite kind;
} kinds[] = {
	{ 0, 0, CALLSITE_PLAIN },	  { 300, 0, CALLSITE_CLEANS },
	{ 1, 1, CALLSITE_CLEANS },	  { 256, 3, CALLSITE_CLEANS },
	{ 128, 5, CALLSITE_CATCHES_ALL }, { 9, 7, CALLSITE_CATCHES_ALL },
	{ 9, 9, CALLSITE_FORBIDS },	  { 9, 11, CALLSITE_FORBIDS },
};

static void make_sites(struct buffer *sites, size_t width, enum callsite *expected)
{
	unsigned int end = 0;

	for (int i = 0; i < MAX_OFFSET; i++)
		expected[i] = CALLSITE_FORBIDS;
	for (int left = below(MAX_SITES); left; left--) {
		unsigned int start = end + below(2) * below(200), size = below(200);
		unsigned int kind = below(sizeof(kinds) / sizeof(*kinds));

		put_number(sites, start, width);
		put_number(sites, size, width);
		put_number(sites, kinds[kind].pad, width);
		put_number(sites, kinds[kind].action, 0);
		for (end = start; end < start + size; end++)
			expected[end] = kinds[kind].kind;
	}
}

static void make_table(struct buffer *table, enum callsite *expected)
{
	unsigned int site = below(6), type = below(5), base = below(6);
	struct buffer sites = { 0 }, rest = { 0 };

	make_sites(&sites, encodings[site].width, expected);
	put_number(&rest, encodings[site].code, 1);
	put_number(&rest, sites.size, 0);
	put(&rest, sites.bytes, sites.size);
	put(&rest, actions, sizeof(actions));
	put_number(&rest, 0, encodings[type].width);
	put_number(&rest, 0x100, encodings[type].width);

	if (below(2)) {
		put_number(table, OMIT, 1);
	} else {
		put_number(table, encodings[base].code, 1);
		put_number(table, 1000, encodings[base].width);
	}
	put_number(table, encodings[type].code, 1);
	put_number(table, rest.size, 0);
	put(table, rest.bytes, rest.size);
}

TEST(random_tables_read_back_as_they_were_written)
{
	static enum callsite expected[MAX_OFFSET];

	for (int round = 0; round < 300; round++) {
		struct buffer table = { 0 };
		uint8_t *exact; /* so that AddressSanitizer sees a read past the end */

		make_table(&table, expected);
		exact = malloc(table.size);
		CHECK(exact);
		memcpy(exact, table.bytes, table.size);
		for (int offset = 0; offset < MAX_OFFSET; offset += 1 + below(20))
			CHECK(callsite_classify(exact, offset) == expected[offset]);
		free(exact);
	}
}

TEST(no_table_is_plain_and_an_empty_one_forbids)
{
	CHECK(callsite_classify(NULL, 0) == CALLSITE_PLAIN);
	CHECK(callsite_classify((uint8_t[]){ OMIT, OMIT, ULEB128, 0 }, 0) == CALLSITE_FORBIDS);
}
