// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/profile.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/file.h"
#include "policy/places.h"
#include "record/text.h"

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

static void load_file(const char *path)
{
	char text[PROFILE_MAX_SIZE + 2], error[PROFILE_MAX_ERROR];
	struct profile *profile = xcalloc(1, sizeof(*profile));
	ssize_t size = file_read(AT_FDCWD, path, text, sizeof(text));
	const char *name = lbasename(path);

	snprintf(profile->name, sizeof(profile->name), "%.*s", (int)(strlen(name) - strlen(SUFFIX)),
		 name);
	if (size < 0)
		snprintf(error, sizeof(error), " %s", strerror(-size));
	else if (size > PROFILE_MAX_SIZE)
		snprintf(error, sizeof(error), " it is larger than %d bytes", PROFILE_MAX_SIZE);
	else if (!profile_parse(profile, text, size, error))
		return keep(profile);
	fprintf(stderr, "reprieve: %s:%s; the profile is left out\n", TEXT(path), TEXT(error));
	free(profile);
}

static void load_folder(const char *prefix, const char *folder)
{
	char *path = concat(prefix, folder, NULL);
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		char *file = concat(path, "/", entries[i]->d_name, NULL);

		if (!fnmatch("*" SUFFIX, entries[i]->d_name, FNM_PERIOD))
			load_file(file);
		free(file);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	free(path);
}

void profiles_load(void)
{
	char self[PATH_MAX] = "";

	/* In the build tree they lie beside the programs. Once installed, they are in share/. */
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0) {
		self[lbasename(self) - self] = '\0';
		load_folder(self, "profiles");
		load_folder(self, "../share/reprieve/profiles");
	}
	load_folder(PLACE(PLACE_SETTINGS), "/profiles");
}
