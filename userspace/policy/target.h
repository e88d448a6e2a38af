/* SPDX-License-Identifier: GPL-2.0-only */
/* What a rule is about, and how closely that fits a process. */
#ifndef POLICY_TARGET_H
#define POLICY_TARGET_H

#include <limits.h>
#include <stdbool.h>

#include "policy/subject.h"

#define TARGET_WILDCARDS "*?["

enum {
	TARGET_MAX_NAME = 1024
};

enum target_kind {
	TARGET_SYSTEM,
	TARGET_CGROUP,
	TARGET_UNIT,
	TARGET_CONTAINER,
	TARGET_PROGRAM,
	TARGET_KINDS,
};

extern const char *const target_kind_names[TARGET_KINDS];

struct target {
	enum target_kind kind;
	char name[TARGET_MAX_NAME]; /* a pattern, but for a container's id */
};

/* Checks @name and stores its usual form. Fails as the parsers of value.h do. */
int target_init(struct target *target, enum target_kind kind, const char *name, char *error);

/* Returns 0 if @target does not cover @subject; otherwise, the more specific the higher. */
unsigned long target_fit(const struct target *target, const struct subject *subject);

/* Copies the first part of the cgroup @path. Returns the rest, or NULL if there is no part. */
const char *target_next_part(const char *path, char part[NAME_MAX + 1]);

bool target_ends_with(const char *text, const char *suffix);
bool target_is_unit(const char *name);
bool target_is_container(const char *name);

#endif
