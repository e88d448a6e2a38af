// SPDX-License-Identifier: GPL-2.0-only
#include "trial/counter.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int counter_open(pid_t instance, uint64_t period)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.wakeup_events = 1,
		.disabled = 1,
		/* A pinned event that loses the hardware reads as end of file, and never as less. */
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return syscall(SYS_perf_event_open, &event, instance, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int counter_start(const struct engine_hooks *hooks, pid_t instance, uint64_t period)
{
	static bool absent;
	int counter = -1;

	if (!absent)
		counter = hooks->open_counter ? hooks->open_counter(hooks->data, instance, period) :
						counter_open(instance, period);
	absent = counter < 0;
	if (absent)
		return -1;
	if ((period && (fcntl(counter, F_SETOWN, instance) || fcntl(counter, F_SETSIG, SIGSTOP) ||
			fcntl(counter, F_SETFL, O_ASYNC))) ||
	    ioctl(counter, PERF_EVENT_IOC_ENABLE, 0)) {
		close(counter);
		return -1;
	}
	return counter;
}

bool counter_read(int counter, uint64_t *count)
{
	return read(counter, count, sizeof(*count)) == sizeof(*count);
}
