/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses JavaScript with Acorn, run in Duktape so that the engine under test plays no part. */
#ifndef LOCALIZE_SYNTAX_H
#define LOCALIZE_SYNTAX_H

#include <glib.h>
#include <json-c/json.h>

/*
 * Returns the ESTree of @source, whose "start" and "end" count bytes. Parentheses are nodes, and
 * a call of one of V8's natives, such as %OptimizeFunctionOnNextCall(f), is a leaf, "Native".
 */
json_object *syntax_parse(const char *source, GError **error);

#endif
