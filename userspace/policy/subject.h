/* SPDX-License-Identifier: GPL-2.0-only */
/* Whom an incident is about: what rules match, budgets count and records name. */
#ifndef POLICY_SUBJECT_H
#define POLICY_SUBJECT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	SUBJECT_MAX_AUXV = 128
};

/* Plain data. Ids are as we see them, and the process chose the names. */
struct subject {
	pid_t pid, parent;
	uint64_t start; /* in ticks since boot: with @pid, it names one process of this boot */
	uid_t uid;
	gid_t gid;
	bool dumpable; /* its user may read its memory */
	bool execed; /* since it was forked */
	uint64_t core_limit;
	unsigned int dump_filter;
	unsigned int auxv_size;
	uint64_t auxv[SUBJECT_MAX_AUXV];
	char name[64];
	char unit[NAME_MAX + 1]; /* empty if there is none */
	char program[PATH_MAX]; /* within its own mounts */
	char cgroup[PATH_MAX];
};

/* Fails with a negative errno if the process has gone. What we may not read stays zero. */
int subject_read(struct subject *subject, pid_t pid);

/* Adds to what the module tells: @execed, and what a core needs. It can wait for the process. */
void subject_complete(struct subject *subject);

/* Sets @subject->unit from its cgroup, as systemd does: the first part that is no slice. */
void subject_name_unit(struct subject *subject);

/* Whether no parent in the same service reads its status. See incident->main_process. */
bool subject_is_main(const struct subject *subject);

/* An entry of its auxiliary vector, or 0. */
uint64_t subject_auxv(const struct subject *subject, uint64_t type);

bool subject_lives(pid_t pid, uint64_t start);

/* Why it must never be recovered, or NULL. */
const char *subject_veto(const struct subject *subject);

/* Who may read its records beside root. They hold its addresses. */
static inline uid_t subject_owner(const struct subject *subject)
{
	return subject->dumpable ? subject->uid : 0;
}

#endif
