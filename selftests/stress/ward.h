/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The real daemon and some crashers, in a guest that has no daemon of its own. These helpers end
 * the test if they fail.
 */
#ifndef SELFTESTS_STRESS_WARD_H
#define SELFTESTS_STRESS_WARD_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../kernel/rig.h"
#include "base/clock.h"
#include "crasher.h"

#define CRASHER "build/selftests/stress/crasher"
#define CGROUPS "/sys/fs/cgroup/"
#define FIRST_USER 5000

/* Whether the condition comes true at all. The machine may be very busy. */
#define EVENTUALLY(condition)                                        \
	({                                                           \
		uint64_t end_ms = clock_ms() + PATIENCE_MS;          \
		bool holds;                                          \
		while (!(holds = (condition)) && clock_left(end_ms)) \
			usleep(50000);                               \
		holds;                                               \
	})

struct crasher {
	pid_t pid, sibling; /* @pid is 0 once it has been waited for */
	int requests, words;
	int count, status;
};

/* Processes in the workers' sandbox. */
struct census {
	unsigned int workers, instances;
	pid_t worker[64], instance[64];
};

extern pid_t daemon_pid;

/* A path, in a buffer that lasts to the end of the enclosing block. */
#define PATH(...) format_path((char[PATH_MAX]){ 0 }, __VA_ARGS__)
__attribute__((format(printf, 2, 3))) char *format_path(char *path, const char *format, ...);

/* Replaces the settings, and has a daemon that runs take them. */
__attribute__((format(printf, 1, 2))) void daemon_configure(const char *format, ...);
/* It runs in @cgroup, with its workers. */
void daemon_start(const char *cgroup);
/* Fails unless it dies of SIGKILL, or exits well on another signal. */
void daemon_end(int signo);
/* Whether it has nothing to do, and the module has no incident. */
bool daemon_is_idle(void);

struct census census_take(void);
unsigned int count_entries(const char *folder);
/* Adds up the numbers after each @label in a file such as /proc/meminfo. */
long sum_labelled(const char *path, const char *label);

/* Starts one as @uid in @cgroup, which is made if need be, and waits until it is ready. */
void crasher_start(struct crasher *crasher, uid_t uid, const char *cgroup, bool siblings);
/* Returns as it is about to fault. */
void crasher_crash(struct crasher *crasher);
/* Returns whether it took its error path. If not, it has ended with its @status. */
bool crasher_survives(struct crasher *crasher);
/* Waits for its end, which an end of its input brings about too. */
void crasher_reap(struct crasher *crasher);

#endif
