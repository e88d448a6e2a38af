/* SPDX-License-Identifier: GPL-2.0-only */
/* Fields of JSON objects. One that is missing, or of another type, reads as empty or zero. */
#ifndef RECORD_FIELD_H
#define RECORD_FIELD_H

#include <inttypes.h>
#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static inline json_object *field_get(const json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

static inline const char *field_text(const json_object *object, const char *key)
{
	json_object *value = field_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static inline bool field_is(const json_object *object, const char *key, const char *text)
{
	return !strcmp(field_text(object, key), text);
}

static inline uint64_t field_number(const json_object *object, const char *key)
{
	return json_object_get_uint64(field_get(object, key));
}

static inline bool field_flag(const json_object *object, const char *key)
{
	return json_object_get_boolean(field_get(object, key));
}

static inline size_t array_length(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

#define for_each_item(item, array)                                                               \
	for (json_object *item##_all = (array), *(item), *item##_once = item##_all; item##_once; \
	     item##_once = NULL)                                                                 \
		for (size_t item##_index = 0;                                                    \
		     item##_index < array_length(item##_all) &&                                  \
		     ((item) = json_object_array_get_idx(item##_all, item##_index), true);       \
		     item##_index++)

/* Takes over @value, and returns it. */
static inline json_object *field_set(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

/* Empty text, or NULL, is JSON's null. */
static inline void field_set_text(json_object *object, const char *key, const char *text)
{
	field_set(object, key, text && *text ? json_object_new_string(text) : NULL);
}

static inline void field_set_number(json_object *object, const char *key, uint64_t number)
{
	field_set(object, key, json_object_new_uint64(number));
}

static inline void field_set_flag(json_object *object, const char *key, bool flag)
{
	field_set(object, key, json_object_new_boolean(flag));
}

/* As a string, since many readers keep only 53 bits of a number. */
static inline void field_set_address(json_object *object, const char *key, uint64_t address)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	field_set_text(object, key, text);
}

static inline void field_copy(json_object *to, const json_object *from, const char *key)
{
	field_set(to, key, json_object_get(field_get(from, key)));
}

static inline json_object *array_add_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

#endif
