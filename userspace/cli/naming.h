/* SPDX-License-Identifier: GPL-2.0-only */
/* From the word that a user typed to a rule's target. A word that names nothing ends the command. */
#ifndef CLI_NAMING_H
#define CLI_NAMING_H

#include "base/places.h"
#include "policy/target.h"

#define NAMING_HELP                                                                                \
	"TARGET is a unit (redis-server.service), a cgroup with those below it (/system.slice,\n"  \
	"or / for the whole system), a container's id, or a program's path. Put unit:, cgroup:,\n" \
	"container: or program: before one that does not exist yet."

void naming_target(const char *word, struct target *target);

enum unit_state {
	UNIT_UNASKED,
	UNIT_MISSING,
	UNIT_KNOWN
};

/* Makes @target the unit's own name, where @word is an alias. Unasked means no systemd to ask. */
enum unit_state naming_unit(const char *word, struct target *target);

/* A process that @target covers, or else what one would look like. Follows its links. */
void naming_subject(struct target *target, struct subject *subject);

#endif
