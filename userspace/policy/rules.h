/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings files, and what they mean for one process. */
#ifndef POLICY_RULES_H
#define POLICY_RULES_H

#include "policy/settings.h"
#include "policy/target.h"

/* Within PLACE_SETTINGS and PLACE_RUNTIME: the files of `reprieve enable` and its kin. */
#define RULES_TARGETS "/targets"

enum {
	RULES_MAX = 4096,
	RULES_MAX_FILE = 1 << 20,
	RULES_MAX_ERROR = PATH_MAX + VALUE_MAX_ERROR + 32,
	RULE_MAX_ASSIGNMENTS = SETTING_COUNT + FAULT_COUNT,
	RULE_MAX_LABEL = TARGET_MAX_NAME + 256,
};

struct assignment {
	const struct setting *setting;
	char *value; /* known to parse */
};

struct rule {
	struct target target;
	struct target *resolved; /* the program that a symbolic link led to when it was read */
	char *file;
	unsigned int line, count;
	struct assignment assignments[RULE_MAX_ASSIGNMENTS];
};

/* In the order of reading. All zeroes is an empty set. */
struct rules {
	struct rule *list;
	unsigned int count;
};

/*
 * These add to @rules. On failure they return -EINVAL, and @error (RULES_MAX_ERROR bytes) has the
 * file, the line and the cause, unescaped; @rules is then fit only to be freed.
 */
int rules_parse(struct rules *rules, const char *file, const char *text, size_t size, char *error);
int rules_read(struct rules *rules, const char *file, char *error);
/* Reads all of the system's files, and refuses one that anybody but root could have written. */
int rules_load(struct rules *rules, char *error);

void rules_free(struct rules *rules);

/* Equal for sets that say the same. */
uint64_t rules_hash(const struct rules *rules);

/* Whether the mode is off for every process. */
bool rules_are_off(const struct rules *rules);

/*
 * Gives each setting the value of the most specific rule that sets it; between equals, the last.
 * @sources, unless NULL, gets that rule for each row of setting_table, or NULL for a default.
 * Returns the rule that set the mode, or NULL.
 */
const struct rule *rules_resolve(const struct rules *rules, const struct subject *subject,
				 struct settings *settings, const struct rule **sources);

/* The last value that @rule gives to @setting, or NULL. */
const char *rule_value(const struct rule *rule, const struct setting *setting);

/* "[unit redis.service] in FILE:LINE", unescaped. @rule may be NULL. */
char *rule_label(const struct rule *rule, char label[RULE_MAX_LABEL]);

#endif
