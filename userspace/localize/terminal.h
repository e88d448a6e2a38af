/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user is told on standard error. */
#ifndef LOCALIZE_TERMINAL_H
#define LOCALIZE_TERMINAL_H

#include <glib.h>
#include <stdbool.h>

extern bool terminal_quiet;

/* A copy of @text as one line of valid UTF-8 that cannot control a terminal. */
char *printable(const char *text);

/* One line that is redrawn on a terminal, and a line every few seconds elsewhere. */
void progress(const char *title, unsigned int done, unsigned int total);
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
