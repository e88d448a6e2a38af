// SPDX-License-Identifier: GPL-2.0-only
#include "localize/profile.h"

#include <fnmatch.h>
#include <string.h>

#include "localize/record.h"

#define FORMAT "1"
#define MAX_BYTES (1 << 20)
#define BOM "\xef\xbb\xbf"

static const char *const groups[] = GROUP_NAMES, *const keys[] = KEY_NAMES;

/* Entries are removed as they are read, so that what remains is what nobody knows. */
struct reader {
	GKeyFile *file;
	GError *error;
};

static void G_GNUC_PRINTF(2, 3) complain(struct reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!reader->error)
		reader->error = g_error_new_valist(G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
						   format, arguments);
	va_end(arguments);
}

static GKeyFile *read_file(const char *path, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);
	g_autoptr(GKeyFile) file = g_key_file_new();
	const char *text;
	size_t size;

	if (!mapped)
		return NULL;
	text = g_mapped_file_get_contents(mapped) ?: "";
	size = g_mapped_file_get_length(mapped);
	if (size > MAX_BYTES || !g_utf8_validate_len(text, size, NULL)) {
		g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_UNKNOWN_ENCODING,
			    "a profile is UTF-8 text of at most %d bytes", MAX_BYTES);
		return NULL;
	}
	if (size >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM))) {
		text += strlen(BOM);
		size -= strlen(BOM);
	}
	if (!g_key_file_load_from_data(file, text, size, G_KEY_FILE_NONE, error))
		return NULL;
	return g_steal_pointer(&file);
}

static char *take(struct reader *reader, const char *group, const char *key)
{
	char *value = g_key_file_get_value(reader->file, group, key, NULL);

	g_key_file_remove_key(reader->file, group, key, NULL);
	if (value && !*g_strstrip(value))
		g_clear_pointer(&value, g_free);
	return value;
}

static char **take_list(struct reader *reader, const char *group, const char *key)
{
	g_autofree char *value = take(reader, group, key);
	char **items = g_strsplit(value ?: "", ";", -1), **kept = items;

	for (char **item = items; *item; item++) {
		if (*g_strstrip(*item))
			*kept++ = *item;
		else
			g_free(*item);
	}
	*kept = NULL;
	return items;
}

static char *take_formula(struct reader *reader, const char *group, const char *key,
			  struct formula *formula)
{
	char *value = take(reader, group, key);
	const char *rest = value ? formula_parse(formula, value) : NULL;

	if (rest)
		complain(reader, "[%s] %s: the formula goes wrong at \"%s\"", group, key, rest);
	return value;
}

static void inherit(struct reader *reader, const char *folder)
{
	g_autofree char *name = take(reader, "engine", "base");
	g_autofree char *path = name ? g_canonicalize_filename(name, folder) : NULL;
	g_autoptr(GKeyFile) base = path ? read_file(path, &reader->error) : NULL;
	g_auto(GStrv) sections = base ? g_key_file_get_groups(base, NULL) : NULL;

	for (char **group = sections; group && *group; group++) {
		g_auto(GStrv) entries = g_key_file_get_keys(base, *group, NULL, NULL);

		for (char **key = entries; *key; key++) {
			g_autofree char *value = g_key_file_get_value(base, *group, *key, NULL);

			if (!g_key_file_has_key(reader->file, *group, *key, NULL))
				g_key_file_set_value(reader->file, *group, *key, value);
		}
	}
}

static void check_required(struct reader *reader)
{
	static const char *const required[][2] = {
		{ "engine", "format" },	 { "engine", "no-jit" }, { "compiler", "functions" },
		{ "node", "functions" }, { "node", "address" },	 { "node", "opcode" },
		{ "node", "name" },	 { "node", "count" },	 { "node", "slots" },
	};
	g_autofree char *format = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
		const char *group = required[i][0], *key = required[i][1];
		g_autofree char *value = g_key_file_get_value(reader->file, group, key, NULL);

		if (!value || !*value)
			complain(reader, "[%s] has no \"%s\"", group, key);
	}
	format = take(reader, "engine", "format");
	if (g_strcmp0(format, FORMAT))
		complain(reader, "this version reads only profiles of format " FORMAT);
}

static void check_nothing_remains(struct reader *reader)
{
	g_auto(GStrv) sections = g_key_file_get_groups(reader->file, NULL);

	for (char **group = sections; *group; group++) {
		g_auto(GStrv) entries = g_key_file_get_keys(reader->file, *group, NULL, NULL);

		if (*entries)
			complain(reader, "[%s] has an unknown entry \"%s\"", *group, *entries);
	}
}

static void read_weights(struct reader *reader, GArray *weights)
{
	g_auto(GStrv) entries = g_key_file_get_keys(reader->file, "weights", NULL, NULL);

	for (char **key = entries; key && *key; key++) {
		char *end;
		struct weight weight = { take_list(reader, "weights", *key),
					 g_ascii_strtod(*key, &end) };

		if (*end || !(weight.value >= 0 && weight.value <= 1))
			complain(reader, "[weights] \"%s\" is not a number from 0 to 1", *key);
		g_array_append_val(weights, weight);
	}
}

static char **read_functions(struct reader *reader, const char *group, GPtrArray *options)
{
	char **patterns = take_list(reader, group, "functions");

	for (char **pattern = patterns; *pattern; pattern++)
		g_ptr_array_add(options, g_strdup_printf("--%s.functions=%s", group, *pattern));
	return patterns;
}

static void read_layouts(struct reader *reader, struct profile *profile)
{
	GPtrArray *options = profile->tracer_options;

	g_strfreev(read_functions(reader, "compiler", options));
	profile->allocators = read_functions(reader, "node", options);
	for (int group = GROUP_NODE + 1; group < GROUP_COUNT; group++)
		g_strfreev(read_functions(reader, groups[group], options));
	for (int group = 0; group < GROUP_COUNT; group++) {
		for (int key = 0; key < KEYS; key++) {
			struct formula formula;
			g_autofree char *text =
				take_formula(reader, groups[group], keys[key], &formula);

			if (text)
				g_ptr_array_add(options,
						g_strdup_printf("--%s.%s=%s", groups[group],
								keys[key], text));
		}
	}
	g_free(take_formula(reader, "node", "type-bits", &profile->type_bits));
	g_free(take_formula(reader, "instruction", "opcode-number", &profile->opcode_number));
	g_free(take_formula(reader, "instruction", "operand-kind", &profile->operand_kind));
	g_free(take_formula(reader, "instruction", "operand-number", &profile->operand_number));
	profile->operand_kinds = take_list(reader, "instruction", "operand-kinds");
	profile->opcode_printer = take(reader, "instruction", "opcode-printer");
}

static struct profile *read_profile(struct reader *reader, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	struct profile *profile = g_new0(struct profile, 1);

	profile->name = g_path_get_basename(path);
	profile->folder = g_path_get_dirname(absolute);
	profile->weights = g_array_new(FALSE, FALSE, sizeof(struct weight));
	profile->tracer_options = g_ptr_array_new_with_free_func(g_free);
	inherit(reader, profile->folder);
	check_required(reader);
	profile->probe = take_list(reader, "engine", "probe");
	profile->versions = take_list(reader, "engine", "versions");
	profile->flags = take_list(reader, "engine", "flags");
	profile->no_jit = take_list(reader, "engine", "no-jit");
	profile->drivers = take_list(reader, "engine", "drivers");
	profile->print = take(reader, "engine", "print");
	profile->hint = take(reader, "engine", "hint");
	profile->namespace = take(reader, "compiler", "namespace");
	profile->helpers = take_list(reader, "compiler", "helpers");
	read_weights(reader, profile->weights);
	read_layouts(reader, profile);
	check_nothing_remains(reader);
	return profile;
}

struct profile *profile_load(const char *path, GError **error)
{
	struct reader reader = {};
	struct profile *profile = NULL;

	reader.file = read_file(path, &reader.error);
	if (reader.file) {
		profile = read_profile(&reader, path);
		g_key_file_unref(reader.file);
	}
	if (reader.error) {
		g_propagate_prefixed_error(error, reader.error, "profile %s: ", path);
		g_clear_pointer(&profile, profile_free);
	}
	return profile;
}

void profile_free(struct profile *profile)
{
	char **lists[] = { profile->probe,	profile->versions,     profile->flags,
			   profile->no_jit,	profile->drivers,      profile->helpers,
			   profile->allocators, profile->operand_kinds };
	char *strings[] = { profile->name, profile->folder,    profile->print,
			    profile->hint, profile->namespace, profile->opcode_printer };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_strfreev(lists[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_free(strings[i]);
	for (guint i = 0; i < profile->weights->len; i++)
		g_strfreev(g_array_index(profile->weights, struct weight, i).patterns);
	g_array_unref(profile->weights);
	g_ptr_array_unref(profile->tracer_options);
	g_free(profile);
}

bool patterns_match(char **patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, text, 0))
			return true;
	return false;
}

double profile_weight(const struct profile *profile, const char *function)
{
	for (guint i = 0; i < profile->weights->len; i++) {
		const struct weight *weight = &g_array_index(profile->weights, struct weight, i);

		if (patterns_match(weight->patterns, function))
			return weight->value;
	}
	return 1;
}
