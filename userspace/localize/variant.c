// SPDX-License-Identifier: GPL-2.0-only
#include "localize/variant.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "localize/terminal.h"

#define BOM "\xef\xbb\xbf"

const char *const label_names[LABEL_COUNT] = { "unlabelled", "buggy", "passing", "broken", "hung" };

void variants_init(struct variants *variants, const char *folder)
{
	*variants = (struct variants){ folder, g_ptr_array_new(),
				       g_hash_table_new(g_str_hash, g_str_equal) };
}

static void write_file(const char *path, const char *text)
{
	GError *error = NULL;

	if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error))
		die("%s", error->message);
}

struct variant *variants_add(struct variants *variants, const struct variant *parent, char *source,
			     char *description)
{
	struct variant *variant;

	if (g_hash_table_contains(variants->sources, source)) {
		g_free(source);
		g_free(description);
		return NULL;
	}
	variant = g_new(struct variant, 1);
	*variant = (struct variant){ g_strdup_printf("%s/%04u.js", variants->folder,
						     variants->all->len),
				     source, description, parent };
	variant->reference.test = variant->jit.test = variant->traced.test = variant->path;
	write_file(variant->path, source);
	g_hash_table_add(variants->sources, source);
	g_ptr_array_add(variants->all, variant);
	return variant;
}

struct variant *variants_add_file(struct variants *variants, const char *path)
{
	g_autofree char *text = g_malloc0(VARIANT_MAX_BYTES + 2);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, VARIANT_MAX_BYTES + 1, file) : 0;
	struct variant *variant;

	if (!file || ferror(file))
		die("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	if (size > VARIANT_MAX_BYTES)
		die("%s is larger than %d bytes; reduce it first", path, VARIANT_MAX_BYTES);
	if (strlen(text) != size)
		die("%s has NUL bytes; save it as UTF-8, not UTF-16", path);
	variant = variants_add(variants, NULL,
			       g_strdup(text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0)),
			       g_filename_display_name(path));
	if (variant)
		variant->given = true;
	return variant;
}

char *variants_pattern(const struct variants *variants)
{
	GString *pattern = g_string_new(variants->folder);

	/* Valgrind's globs have no escape, but '?' matches any character that would need one. */
	g_strdelimit(pattern->str, "*", '?');
	return g_string_free(g_string_append(pattern, "/????.js"), FALSE);
}

unsigned int variants_count(const struct variants *variants, enum label label)
{
	unsigned int count = 0;

	for (guint i = 0; i < variants->all->len; i++)
		count += ((struct variant *)variants->all->pdata[i])->label == label;
	return count;
}

void variants_write_index(const struct variants *variants)
{
	g_autofree char *path = g_build_filename(variants->folder, "variants.tsv", NULL);
	g_autoptr(GString) table = g_string_new("file\tlabel\tmodelled\tparent\tchange\n");

	for (guint i = 0; i < variants->all->len; i++) {
		const struct variant *variant = variants->all->pdata[i];
		g_autofree char *description = printable(variant->description);

		g_string_append_printf(table, "%s\t%s\t%s\t%s\t%s\n", basename(variant->path),
				       label_names[variant->label], variant->model ? "yes" : "no",
				       variant->parent ? basename(variant->parent->path) : "-",
				       description);
	}
	write_file(path, table->str);
}
