// SPDX-License-Identifier: GPL-2.0-only
/*
 * rival takes-turns|pins DELAY_US: another user of the counters of CPU 0, with more events than
 * there are counters. It prints a line, enables them that much later, and stays until it is killed.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	EVENTS = 40,
};

int main(int argc, char **argv)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
	};
	long delay_us;

	if (argc != 3)
		errx(2, "usage: rival takes-turns|pins DELAY_US");
	event.pinned = !strcmp(argv[1], "pins");
	delay_us = atol(argv[2]);
	for (int i = 0; i < EVENTS; i++)
		if (syscall(SYS_perf_event_open, &event, -1, 0, -1, 0) < 0)
			err(1, "perf_event_open");
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "sched_setscheduler");
	if (write(STDOUT_FILENO, "ready\n", 6) < 0)
		return 1;
	if (delay_us)
		usleep(delay_us);
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	return pause();
}
