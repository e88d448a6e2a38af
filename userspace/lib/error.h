/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An error's text. All of this is safe in a signal handler. */
#ifndef LIB_ERROR_H
#define LIB_ERROR_H

#include <reprieve.h>
#include <stdbool.h>

/* Copies as much of @text as fits, and tells whether all did. NULL is the empty text. */
bool text_copy(char *to, size_t size, const char *text);

/* Names the error and the @problem on standard error, and aborts. */
_Noreturn void error_abort(const struct reprieve_error *error, const char *problem);

#endif
