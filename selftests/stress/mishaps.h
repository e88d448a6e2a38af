/* SPDX-License-Identifier: GPL-2.0-only */
/* What chaos.c has go wrong. */
#ifndef SELFTESTS_STRESS_MISHAPS_H
#define SELFTESTS_STRESS_MISHAPS_H

#include "ward.h"

enum {
	LANES = 3, /* each a process, which has one crasher after another */
};

struct tally {
	volatile unsigned long incidents;
	unsigned long resumed, crashed, longest_ms;
	unsigned long span_us; /* how long an incident is likely to take */
};

/* Shared by the test and its lanes. */
struct chaos {
	volatile bool daemon_is_down, is_over;
	struct tally lanes[LANES];
};

extern struct chaos *chaos;

void mishaps_init(void);
void mishaps_report(void);

/* Does something to a crasher within @span_us, or nothing. Returns the signal that may kill it. */
int strike_task(const struct crasher *crasher, const char *cgroup, unsigned long span_us);
/* Does the next of a shuffled round of mishaps. Returns whether that was its last. */
bool strike_system(bool spares_daemon);
void revive_daemon(void);

/* Whether the kernel can fail allocations on purpose. If not, the other two do nothing. */
bool can_run_short(void);
/* Has a shortage of memory, which is one of the mishaps, affect @pid and its later children. */
void expose_to_shortage(pid_t pid);
void end_shortage(void);

#endif
