// SPDX-License-Identifier: GPL-2.0-only
#include "binary/cursor.h"

#include <dwarf.h>
#include <endian.h>
#include <string.h>

void cursor_skip(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->left) {
		cursor->failed = true;
		cursor->left = 0;
	} else if (size) {
		cursor->at += size;
		cursor->left -= size;
		cursor->address += size;
	}
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	struct cursor part = *cursor;

	cursor_skip(cursor, size);
	part.failed = cursor->failed;
	part.left = part.failed ? 0 : size;
	return part;
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	const unsigned char *bytes = cursor->at;
	uint64_t value = 0;

	cursor_skip(cursor, size);
	if (!cursor->failed)
		memcpy(&value, bytes, size);
	return le64toh(value);
}

static uint64_t leb(struct cursor *cursor, unsigned int *bits)
{
	uint64_t value = 0, byte;

	*bits = 0;
	do {
		byte = cursor_unsigned(cursor, 1);
		if (*bits < 64) {
			value |= (byte & 0x7f) << *bits;
			*bits += 7;
		}
	} while (byte & 0x80);
	return value;
}

static int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

uint64_t cursor_uleb(struct cursor *cursor)
{
	unsigned int bits;

	return leb(cursor, &bits);
}

int64_t cursor_sleb(struct cursor *cursor)
{
	unsigned int bits;
	uint64_t value = leb(cursor, &bits);

	return sign_extend(value, bits);
}

const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->at;

	cursor_skip(cursor, cursor->left ? strnlen(text, cursor->left) + 1 : 1);
	return cursor->failed ? "" : text;
}

static uint64_t encoded_number(struct cursor *cursor, uint8_t format)
{
	switch (format) {
	case DW_EH_PE_uleb128:
		return cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return cursor_sleb(cursor);
	case DW_EH_PE_udata2:
		return cursor_unsigned(cursor, 2);
	case DW_EH_PE_udata4:
		return cursor_unsigned(cursor, 4);
	case DW_EH_PE_sdata2:
		return sign_extend(cursor_unsigned(cursor, 2), 16);
	case DW_EH_PE_sdata4:
		return sign_extend(cursor_unsigned(cursor, 4), 32);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_unsigned(cursor, 8);
	}
	cursor->failed = true;
	return 0;
}

uint64_t cursor_encoded(struct cursor *cursor, uint8_t encoding)
{
	uint64_t place = cursor->address, value;

	if (encoding == DW_EH_PE_omit)
		return 0;
	value = encoded_number(cursor, encoding & 0x0f);
	/* As in libgcc, zero stays a null pointer whatever it is relative to. */
	if (!value || (encoding & 0x70) == DW_EH_PE_absptr)
		return value;
	cursor->failed |= (encoding & 0x70) != DW_EH_PE_pcrel;
	return place + value;
}
