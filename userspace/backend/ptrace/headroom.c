// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/headroom.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/ptrace/proc.h"
#include "base/terms.h"

/* Version 1 writes "no limit" as the highest whole number of pages. */
#define LEAST_UNLIMITED (1ULL << 62)

/* Version 1 comes first: where both are mounted, it has the memory controller. */
static const struct hierarchy {
	const char *marker, *mount, *limit, *usage, *cache[2];
} hierarchies[] = {
	{ ":memory:",
	  "/sys/fs/cgroup/memory",
	  "memory.limit_in_bytes",
	  "memory.usage_in_bytes",
	  { "\ntotal_inactive_file ", "\ntotal_active_file " } },
	{ "0::",
	  "/sys/fs/cgroup",
	  "memory.max",
	  "memory.current",
	  { "\ninactive_file ", "\nactive_file " } },
};

/* The number after @key in one of a group's files, or @otherwise. */
static uint64_t group_number(const char *group, const char *file, const char *key,
			     uint64_t otherwise)
{
	char path[PATH_MAX + NAME_MAX], *text, *at, *end;
	uint64_t value = otherwise;

	snprintf(path, sizeof(path), "%s/%s", group, file);
	text = proc_text(path);
	at = text ? strstr(text, key) : NULL;
	if (at) {
		at += strlen(key);
		value = strtoull(at, &end, 10);
		if (end == at)
			value = otherwise;
	}
	free(text);
	return value;
}

static uint64_t group_room(const struct hierarchy *hierarchy, const char *group)
{
	uint64_t room = group_number(group, hierarchy->limit, "", UINT64_MAX), used;

	if (room >= LEAST_UNLIMITED)
		return UINT64_MAX;
	/* The page cache is given up before anything is killed. */
	for (size_t i = 0; i < ARRAY_SIZE(hierarchy->cache); i++)
		room += group_number(group, "memory.stat", hierarchy->cache[i], 0);
	used = group_number(group, hierarchy->usage, "", 0);
	return room > used ? room - used : 0;
}

/* A container may see its own group as the top, under the host's name: what is absent is passed. */
static struct headroom walk_up(const struct hierarchy *hierarchy, const char *name)
{
	struct headroom headroom = { UINT64_MAX };
	size_t top = strlen(hierarchy->mount);
	char group[PATH_MAX], *slash;

	snprintf(group, sizeof(group), "%s%.*s", hierarchy->mount, (int)strcspn(name, "\n"), name);
	for (;; *slash = '\0') {
		uint64_t room = group_room(hierarchy, group);

		if (room < headroom.bytes)
			headroom.bytes = room;
		if (group_number(group, "memory.oom.group", "", 0))
			headroom.kills_all = true;
		slash = strrchr(group + top, '/');
		if (!slash)
			return headroom;
	}
}

struct headroom headroom_of(pid_t tid)
{
	struct headroom headroom = { UINT64_MAX };
	char *groups = proc_text(PROC(tid, "cgroup"));

	for (size_t i = 0; groups && i < ARRAY_SIZE(hierarchies); i++) {
		const char *line = strstr(groups, hierarchies[i].marker);

		if (line) {
			headroom = walk_up(&hierarchies[i], line + strlen(hierarchies[i].marker));
			break;
		}
	}
	free(groups);
	return headroom;
}
