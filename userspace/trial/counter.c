// SPDX-License-Identifier: GPL-2.0-only
#include "trial/counter.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reading {
	uint64_t count, enabled_ns, running_ns;
};

int counter_open(pid_t instance, uint64_t period)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.wakeup_events = 1,
		.disabled = 1,
		/* So it goes ahead of the events that take turns, and is never one of them. */
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return syscall(SYS_perf_event_open, &event, instance, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_stopping(const struct trials *trials, pid_t instance)
{
	int perf = trials->open_counter ?
			   trials->open_counter(trials->counter_data, instance, trials->max_steps) :
			   counter_open(instance, trials->max_steps);

	if (perf < 0 || !(fcntl(perf, F_SETOWN, instance) || fcntl(perf, F_SETSIG, SIGSTOP) ||
			  fcntl(perf, F_SETFL, O_ASYNC)))
		return perf;
	close(perf);
	return -1;
}

void tally_init(struct tally *tally, struct trials *trials, pid_t instance)
{
	*tally = (struct tally){ trials, .perf = -1 };
	if (!trials->max_steps || tally_steps(tally))
		return;
	tally->perf = open_stopping(trials, instance);
	if (tally->perf < 0 && trials->counter == COUNTER_PERF)
		trials->miscounted = true;
	else
		trials->counter = tally->perf < 0 ? COUNTER_STEPS : COUNTER_PERF;
}

void tally_deinit(struct tally *tally)
{
	if (tally->perf >= 0)
		close(tally->perf);
}

void tally_start(struct tally *tally)
{
	if (tally->perf >= 0 && ioctl(tally->perf, PERF_EVENT_IOC_ENABLE, 0))
		tally->trials->miscounted = true;
}

/*
 * An event that others' pinned events have pushed off the hardware reads as end of file. One that
 * was on a kind of core that it is not made for has only been enabled meanwhile. And a hypervisor
 * may offer a counter that never moves.
 */
static bool read_whole(struct tally *tally, const struct stop *stop)
{
	struct reading reading;

	if (read(tally->perf, &reading, sizeof(reading)) != sizeof(reading) ||
	    ioctl(tally->perf, PERF_EVENT_IOC_DISABLE, 0))
		return false;
	tally->count = reading.count;
	return reading.running_ns == reading.enabled_ns &&
	       (reading.count || (stop->kind == STOP_SIGNAL && stop->info.si_signo != SIGSTOP));
}

/* A fault or a signal ends no instruction, nor does the step that arm64 reports after a call. */
static bool ends_instruction(const struct stop *stop)
{
	return stop->kind == STOP_SYSCALL ||
	       (stop->info.si_signo == SIGTRAP && stop->info.si_code == TRAP_TRACE);
}

void tally_stop(struct tally *tally, const struct stop *stop)
{
	if (tally->perf >= 0)
		tally->trials->miscounted |= !read_whole(tally, stop);
	else if (tally_steps(tally))
		tally->count += ends_instruction(stop);
}
