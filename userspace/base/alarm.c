// SPDX-License-Identifier: GPL-2.0-only
#include "base/alarm.h"

#include <errno.h>
#include <signal.h>

int alarm_set(struct alarm *alarm, uint64_t at_ms)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = alarm->signo };
	struct itimerspec when = { .it_value = { at_ms / 1000, at_ms % 1000 * 1000000 } };

	alarm->made = alarm->made || !timer_create(CLOCK_MONOTONIC, &event, &alarm->timer);
	return alarm->made && !timer_settime(alarm->timer, TIMER_ABSTIME, &when, NULL) ? 0 : -errno;
}
