/* SPDX-License-Identifier: GPL-2.0-only */
/* A signal that the kernel sends us at a set time. SIGKILL ends even a process that is stopped. */
#ifndef BASE_ALARM_H
#define BASE_ALARM_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct alarm {
	int signo;
	bool made;
	timer_t timer;
};

/* Sets it for when clock_ms() is @at_ms, or with 0 clears it. Fails with a negative errno. */
int alarm_set(struct alarm *alarm, uint64_t at_ms);

#endif
