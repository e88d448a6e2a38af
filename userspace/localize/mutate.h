/* SPDX-License-Identifier: GPL-2.0-only */
/* The small changes that can be made to a JavaScript program. */
#ifndef LOCALIZE_MUTATE_H
#define LOCALIZE_MUTATE_H

#include <glib.h>
#include <stdbool.h>

/* Replaces the bytes from @start up to @end. */
struct edit {
	unsigned int start, end;
	char *text;
	bool hot; /* it is in a function or a loop, which is what a JIT compiles */
};

/*
 * Edits of the operators, constants and shape of @source, best first: every hot place has one
 * before any has two. NULL if it does not parse. The array owns the edits.
 */
GPtrArray *mutate_list(const char *source, GRand *random, GError **error);

/*
 * Edits that make assertions, and with @throws also throw statements, call @print instead. A test
 * that checks its own answers would otherwise stop at the first that a variant changes.
 */
GPtrArray *mutate_list_checks(const char *source, const char *print, bool throws);

/* Makes the edits, except those that overlap one earlier in the text. Sorts the array. */
char *mutate_apply(const char *source, GPtrArray *edits);

/* Such as: line 2: `a < b` to `(a <= b)` */
char *mutate_describe(const char *source, const struct edit *edit);

#endif
