/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The places that a Terminate leaves to. */
#ifndef LIB_TRY_H
#define LIB_TRY_H

#include <reprieve.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

/* The Itanium C++ ABI's __cxa_eh_globals: the exceptions that a thread has in hand. */
struct cxx_exceptions {
	void *caught;
	unsigned int uncaught;
};

/* A Terminate on its way. It lives in its destination, the one frame that is sure to last. */
struct unwinding {
	struct _Unwind_Exception exception;
	bool unforeseen; /* the compiler did not expect the frames to be left from where they are */
	bool from_cleanup; /* it replaces one that was still on its way */
	bool maybe_cramped; /* the stack may have overflowed just below the frame */
	uintptr_t floor; /* frames below this are known to be cramped */
	uintptr_t cfa, sp, pc; /* of the last frame that was seen */
};

struct try_frame {
	struct try_frame *outer;
	uintptr_t cfa; /* the stack pointer of reprieve_try()'s caller */
	unsigned int seals; /* see try_seal() */
	bool terminating; /* only then do @error and @unwinding mean anything */
	struct cxx_exceptions cxx; /* on entry */
	sigjmp_buf landing;
	struct reprieve_error error;
	struct unwinding unwinding;
};

/* The thread's innermost reprieve_try(), or NULL. */
struct try_frame *try_innermost(void);

/*
 * Around code that must not be left halfway, because it holds a lock or has lent its stack to
 * another thread. A signal handler or a crash recovery that terminates out of it aborts. They nest.
 */
void try_seal(void);
void try_unseal(void);

/* The thread's C++ exceptions; in a C program, always none. Only for use inside a try. */
struct cxx_exceptions *try_cxx_exceptions(void);

/* Makes @frame's reprieve_try() return its error, at once. */
_Noreturn void try_land(struct try_frame *frame);

#endif
