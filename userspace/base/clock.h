/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* 0 if the clock is gone, as that of a process that has ended is. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t clock_us(clockid_t clock)
{
	return clock_ns(clock) / 1000;
}

/* Deadlines and budgets count in this. */
static inline uint64_t clock_ms(void)
{
	return clock_us(CLOCK_MONOTONIC) / 1000;
}

/* What is left until @deadline_ms, for poll(). */
static inline int clock_left(uint64_t deadline_ms)
{
	uint64_t now = clock_ms();

	return now < deadline_ms ? deadline_ms - now : 0;
}

#endif
