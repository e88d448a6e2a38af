// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <json-c/json.h>
#include <json-c/json_visit.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
	NO_CHARACTER = 0x110000,
	REPLACEMENT = 0xfffd
};

/* Not mbrtowc(), whose answer depends on the locale. Returns the bytes taken, at least one. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7f >> length);

	*code = bytes[0] < 0x80 ? bytes[0] : NO_CHARACTER;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value >= NO_CHARACTER || (value >= 0xd800 && value < 0xe000))
		return 1;
	*code = value;
	return length;
}

/* Controls, line and paragraph separators, and Unicode's Bidi_Control characters. */
static bool is_unsafe(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == NO_CHARACTER;
}

bool text_is_safe(const char *text)
{
	for (uint32_t code; *text;) {
		text += decode(text, &code);
		if (is_unsafe(code))
			return false;
	}
	return true;
}

char *text_escape(char *out, size_t size, const char *text)
{
	size_t used = 0, cut = 0;

	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);
		bool unsafe = is_unsafe(code);

		if (used + length * (unsafe ? 4 : 1) >= size) {
			memcpy(out + cut, "...", 4);
			return out;
		}
		for (; length; length--, text++) {
			if (unsafe)
				used += sprintf(out + used, "\\x%02x", (unsigned char)*text);
			else
				out[used++] = *text;
		}
		if (used + 4 <= size)
			cut = used;
	}
	out[used] = '\0';
	return out;
}

/* json-c's own passes on everything from DEL upwards, valid or not. */
static int serialize(struct json_object *string, struct printbuf *out, int level, int flags)
{
	const char *text = json_object_get_string(string);

	printbuf_strappend(out, "\"");
	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);

		if (is_unsafe(code))
			sprintbuf(out, "\\u%04x", code == NO_CHARACTER ? REPLACEMENT : code);
		else if (code == '"' || code == '\\')
			sprintbuf(out, "\\%c", code);
		else
			printbuf_memappend(out, text, length);
		text += length;
	}
	return printbuf_strappend(out, "\"");
}

static int guard_string(struct json_object *value, int flags, struct json_object *parent,
			const char *key, size_t *index, void *data)
{
	if (json_object_is_type(value, json_type_string))
		json_object_set_serializer(value, serialize, NULL, NULL);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

const char *text_serialize(struct json_object *value, int flags)
{
	json_c_visit(value, 0, guard_string, NULL);
	return json_object_to_json_string_ext(value, flags) ?: "null";
}
