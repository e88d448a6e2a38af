/* SPDX-License-Identifier: GPL-2.0-only */
/* What is read from the engine's own files. */
#ifndef LOCALIZE_SYMBOLS_H
#define LOCALIZE_SYMBOLS_H

#include <glib.h>

/*
 * The path of @program, or of the library of it, that defines a function whose symbol matches one
 * of @patterns. NULL if none does.
 */
char *symbols_find_file(const char *program, char **patterns);

/*
 * Reads the names of an enumeration out of @printer, an x86-64 function that switches on a value
 * and prints a string in each case. Entry N names the value N, or is NULL. The array is empty if
 * the function is missing or has no jump table.
 */
GPtrArray *symbols_read_switch(const char *file, const char *printer);

#endif
