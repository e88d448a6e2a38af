// SPDX-License-Identifier: LGPL-2.1-or-later
/* The format is that of .gcc_except_table, with the pointer encodings of the LSB's .eh_frame. */
#include "lib/callsite.h"

#include <stdbool.h>
#include <string.h>

enum {
	DW_EH_PE_absptr = 0x00,
	DW_EH_PE_uleb128 = 0x01,
	DW_EH_PE_udata2 = 0x02,
	DW_EH_PE_udata4 = 0x03,
	DW_EH_PE_udata8 = 0x04,
	DW_EH_PE_omit = 0xff,
	WIDTH_MASK = 0x07, /* the other bits give a sign and a base, and no value here needs them */
};

struct table {
	const uint8_t *sites, *actions;
	const uint8_t *types; /* the end of an array that is indexed backwards, from 1 */
	uint8_t site_encoding, type_encoding;
};

static uint64_t read_leb128(const uint8_t **cursor, bool is_signed)
{
	unsigned int shift = 0;
	uint64_t value = 0;
	uint8_t byte;

	do {
		byte = *(*cursor)++;
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && byte & 0x40 && shift < 64)
		value |= UINT64_MAX << shift;
	return value;
}

static size_t encoding_width(uint8_t encoding)
{
	switch (encoding & WIDTH_MASK) {
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return sizeof(void *);
	}
}

static uint64_t read_encoded(const uint8_t **cursor, uint8_t encoding)
{
	size_t width = encoding_width(encoding);
	uint64_t value = 0;

	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes come first");
	if ((encoding & WIDTH_MASK) == DW_EH_PE_uleb128)
		return read_leb128(cursor, false);
	memcpy(&value, *cursor, width);
	*cursor += width;
	return value;
}

static struct table table_read(const uint8_t *cursor)
{
	uint8_t pad_base_encoding = *cursor++;
	struct table table = { 0 };
	uint64_t size;

	if (pad_base_encoding != DW_EH_PE_omit)
		read_encoded(&cursor, pad_base_encoding);
	table.type_encoding = *cursor++;
	size = table.type_encoding == DW_EH_PE_omit ? 0 : read_leb128(&cursor, false);
	table.types = cursor + size;
	table.site_encoding = *cursor++;
	size = read_leb128(&cursor, false);
	table.sites = cursor;
	table.actions = cursor + size;
	return table;
}

/* catch (...) has a null type. */
static bool catches_all(const struct table *table, int64_t filter)
{
	const uint8_t *type = table->types - filter * encoding_width(table->type_encoding);

	return !read_encoded(&type, table->type_encoding);
}

/* An action is a filter, and the distance from its own second field to the next action. */
static enum callsite classify_actions(const struct table *table, const uint8_t *action)
{
	for (;;) {
		int64_t filter = read_leb128(&action, true), distance;
		const uint8_t *link = action;

		if (filter < 0) /* an exception specification */
			return CALLSITE_FORBIDS;
		if (filter && catches_all(table, filter))
			return CALLSITE_CATCHES_ALL;
		distance = read_leb128(&action, true);
		if (!distance)
			return CALLSITE_CLEANS;
		action = link + distance;
	}
}

enum callsite callsite_classify(const uint8_t *lsda, uintptr_t offset)
{
	struct table table;

	if (!lsda)
		return CALLSITE_PLAIN;
	table = table_read(lsda);
	for (const uint8_t *cursor = table.sites; cursor < table.actions;) {
		uint64_t start = read_encoded(&cursor, table.site_encoding);
		uint64_t size = read_encoded(&cursor, table.site_encoding);
		uint64_t pad = read_encoded(&cursor, table.site_encoding);
		uint64_t action = read_leb128(&cursor, false);

		if (offset < start || offset - start >= size)
			continue;
		if (!pad)
			return CALLSITE_PLAIN;
		return action ? classify_actions(&table, table.actions + action - 1) :
				CALLSITE_CLEANS;
	}
	return CALLSITE_FORBIDS;
}
