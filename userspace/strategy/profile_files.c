// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/profile.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/places.h"
#include "base/text.h"

#define SUFFIX ".conf"

static struct profile *profiles;

const struct profile *profiles_first(void)
{
	return profiles;
}

static void keep(struct profile *profile)
{
	struct profile **link = &profiles;

	while (*link && strcmp((*link)->name, profile->name))
		link = &(*link)->next;
	if (*link) {
		profile->next = (*link)->next;
		free(*link);
	}
	*link = profile;
}

static void load_text(const char *name, size_t length, const char *path, const char *text,
		      ssize_t size)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	char error[PROFILE_MAX_ERROR];

	snprintf(profile->name, sizeof(profile->name), "%.*s", (int)length, name);
	if (size < 0)
		snprintf(error, sizeof(error), " %s", strerror(-size));
	else if (size > PROFILE_MAX_SIZE)
		snprintf(error, sizeof(error), " it is larger than %d bytes", PROFILE_MAX_SIZE);
	else if (!profile_parse(profile, text, size, error))
		return keep(profile);
	fprintf(stderr, "reprieve: %s:%s; the profile is left out\n", TEXT(path), TEXT(error));
	free(profile);
}

static void load_file(const char *folder, const char *name)
{
	char *path = concat(folder, "/", name, NULL), text[PROFILE_MAX_SIZE + 2];

	load_text(name, strlen(name) - strlen(SUFFIX), path, text,
		  file_read(AT_FDCWD, path, text, sizeof(text)));
	free(path);
}

static int is_profile(const struct dirent *entry)
{
	return !fnmatch("*" SUFFIX, entry->d_name, FNM_PERIOD);
}

void profiles_load(void)
{
	static const struct {
		const char *name, *text;
	} ours[] = {
#include "profiles.h"
	};
	const char *folder = PLACE(PLACE_SETTINGS "/profiles");
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_profile, alphasort);

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		load_text(ours[i].name, strlen(ours[i].name), ours[i].name, ours[i].text,
			  strlen(ours[i].text));
	for (int i = 0; i < count; i++) {
		load_file(folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}
