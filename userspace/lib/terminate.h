/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leaving to the innermost reprieve_try(). With none, these name the error and abort. */
#ifndef LIB_TERMINATE_H
#define LIB_TERMINATE_H

#include <reprieve.h>
#include <ucontext.h>

/* May be called from a signal handler, which it leaves properly. */
_Noreturn void terminate(const struct reprieve_error *error);

/* From where no exception was expected. Frames that cannot run their cleanups are skipped. */
_Noreturn void terminate_unforeseen(const struct reprieve_error *error);

/* From the handler of the signal that interrupted @context, if the stack cannot be unwound. */
_Noreturn void terminate_without_cleanups(const struct reprieve_error *error,
					  const ucontext_t *context);

#endif
