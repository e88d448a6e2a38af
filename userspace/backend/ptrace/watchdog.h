/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Ends a tracer that is stuck in an incident, which would otherwise keep the task frozen for ever.
 * The task then takes its signal, and the other tracees go on unprotected.
 */
#ifndef BACKEND_PTRACE_WATCHDOG_H
#define BACKEND_PTRACE_WATCHDOG_H

/* It allows well over @expected_ms, as the engine keeps its own deadline. */
void watchdog_start(unsigned int expected_ms);
void watchdog_stop(void);

#endif
