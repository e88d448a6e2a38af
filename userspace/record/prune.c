// SPDX-License-Identifier: GPL-2.0-only
#include "record/prune.h"

#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "policy/target.h"

struct stored {
	char *name;
	unsigned long owner;
	int64_t time_ns;
};

static int by_owner_then_age(const void *left, const void *right)
{
	const struct stored *a = left, *b = right;

	if (a->owner != b->owner)
		return a->owner > b->owner ? 1 : -1;
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void sort_files(int folder, struct stored *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct stat status = { 0 };

		fstatat(folder, files[i].name, &status, 0);
		files[i].owner = strtoul(strchr(files[i].name, '.') + 1, NULL, 10);
		files[i].time_ns = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
	}
	qsort(files, count, sizeof(*files), by_owner_then_age);
}

static size_t choose_victim(const struct stored *files, size_t count)
{
	size_t victim = 0, most = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && files[end].owner == files[first].owner)
			end++;
		if (end - first > most ||
		    (end - first == most && files[first].time_ns < files[victim].time_ns)) {
			most = end - first;
			victim = first;
		}
	}
	return victim;
}

static void remove_file(int folder, const char *name, const char *suffix, const char *companion)
{
	char other[NAME_MAX + 1];

	if (companion) {
		snprintf(other, sizeof(other), "%.*s%s", (int)(strlen(name) - strlen(suffix)), name,
			 companion);
		unlinkat(folder, other, 0);
	}
	unlinkat(folder, name, 0);
}

void prune(int folder, const char *suffix, unsigned int keep, const char *companion)
{
	struct dirent **entries;
	int total = scandirat(folder, ".", &entries, NULL, NULL);
	struct stored *files;
	size_t count = 0;

	if (total < 0)
		return;
	files = calloc(total + 1, sizeof(*files));
	for (int i = 0; files && i < total; i++) {
		if (!strncmp(entries[i]->d_name, FILE_DRAFT, strlen(FILE_DRAFT)))
			unlinkat(folder, entries[i]->d_name, 0);
		else if (target_ends_with(entries[i]->d_name, suffix))
			files[count++].name = entries[i]->d_name;
	}
	if (count > keep)
		sort_files(folder, files, count);
	while (count > keep) {
		size_t victim = choose_victim(files, count);

		remove_file(folder, files[victim].name, suffix, companion);
		for (count--; victim < count; victim++)
			files[victim] = files[victim + 1];
	}
	for (int i = 0; i < total; i++)
		free(entries[i]);
	free(entries);
	free(files);
}
