/* SPDX-License-Identifier: GPL-2.0-only */
/* How a storm of crashes divides what the daemon has a bounded number of. */
#ifndef DAEMON_SHARE_H
#define DAEMON_SHARE_H

#include "base/hash.h"
#include "policy/subject.h"

/* Whom a crash counts against. The names are hashed, and @unit is 0 in the root cgroup. */
struct party {
	uid_t uid;
	uint64_t unit, cgroup;
};

/* How much is in use: in all, by one user or in the same unit, and by that user in one cgroup. */
struct share {
	unsigned int total, user, cgroup;
};

static inline struct party party_of(const struct subject *subject)
{
	const char *unit = *subject->unit ? subject->unit : subject->cgroup;

	return (struct party){ subject->uid, strcmp(unit, "/") ? hash_text(HASH_START, unit) : 0,
			       hash_text(HASH_START, subject->cgroup) };
}

/* A container, or a user with subordinate ids, can crash as any number of users, in one unit. */
static inline void share_count(struct share *used, struct party holder, struct party asker)
{
	used->total++;
	used->user += holder.uid == asker.uid || (asker.unit && holder.unit == asker.unit);
	used->cgroup += holder.uid == asker.uid && holder.cgroup == asker.cgroup;
}

/* Whether one more may be taken. Part of each limit is kept for those who have none yet. */
static inline bool share_allows(struct share used, struct share limit)
{
	return used.cgroup < limit.cgroup && used.user < limit.user / (used.cgroup ? 2 : 1) &&
	       used.total < limit.total - (used.user ? limit.total / 4 : 0);
}

#endif
