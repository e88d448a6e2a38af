/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A small ELF core of a frozen task: the faulting thread's registers and stack, the pages that the
 * trials touched, and what gdb needs to find the libraries.
 */
#ifndef RECORD_CORE_H
#define RECORD_CORE_H

#include "engine/report.h"
#include "policy/settings.h"
#include "policy/subject.h"
#include "process/incident.h"

enum {
	CORE_MAX_PAGES = 1000,
	CORE_MAX_BYTES = 4 << 20,
	CORE_MAX_SITES = 64
};

/* The latest sites that have had a core, so that a repeat's pause is spared one. */
struct core_sites {
	unsigned int count;
	uint64_t sites[CORE_MAX_SITES];
};

/* Why @subject gets no core, or NULL. */
const char *core_refusal(const struct subject *subject, const struct settings *settings);

bool core_sites_have(const struct core_sites *sites, uint64_t site);
void core_sites_add(struct core_sites *sites, uint64_t site);

/*
 * Returns the core as a sealed memfd, or a negative errno. With @read_smaps it learns of
 * MADV_DONTDUMP from /proc, for a backend whose mappings do not tell.
 */
int core_make(struct incident *in, const struct subject *subject, const struct report *report,
	      bool read_smaps);

#endif
