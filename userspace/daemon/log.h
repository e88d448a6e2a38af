/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include <stdbool.h>
#include <syslog.h>

/* Whether standard error leads to the journal. */
bool log_is_journal(void);

/* Writes one line to standard error, all of it escaped. */
void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
