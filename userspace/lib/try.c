// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/try.h"

/* Weak, so that a C program needs no C++ runtime. */
extern struct cxx_exceptions *__cxa_get_globals(void) __attribute__((weak));
extern void __cxa_end_catch(void) __attribute__((weak));

static __thread struct try_frame *innermost;
static __thread struct cxx_exceptions *cxx, no_cxx;

struct try_frame *try_innermost(void)
{
	return innermost;
}

void try_seal(void)
{
	if (innermost)
		innermost->seals++;
}

void try_unseal(void)
{
	if (innermost)
		innermost->seals--;
}

struct cxx_exceptions *try_cxx_exceptions(void)
{
	return cxx;
}

void try_land(struct try_frame *frame)
{
	siglongjmp(frame->landing, 1);
}

/* Runs however the try is left: by returning, a Terminate, an exception or a cancellation. */
static void try_leave(struct try_frame *frame)
{
	if (frame->terminating)
		try_land(frame);
	innermost = frame->outer;
}

/*
 * A frame that was skipped has not ended its catch block, as when std::terminate() was the crash.
 * And libstdc++ counts a forced unwind that is rethrown as uncaught for ever.
 */
static void cxx_restore(const struct cxx_exceptions *entry)
{
	while (cxx->caught && cxx->caught != entry->caught && __cxa_end_catch)
		__cxa_end_catch();
	*cxx = *entry;
}

__attribute__((noinline)) static int try_landed(struct try_frame *frame,
						struct reprieve_error *caught)
{
	/* Crash recovery can also find the jmp_buf by itself, and then leaves no error here. */
	static const struct reprieve_error bare_crash = { .name = REPRIEVE_CRASH };

	frame->unwinding.exception.exception_cleanup = NULL;
	cxx_restore(&frame->cxx);
	if (caught)
		*caught = frame->terminating ? frame->error : bare_crash;
	frame->terminating = false;
	return 1;
}

int reprieve_try(void (*body)(void *), void *arg, struct reprieve_error *caught)
{
	struct try_frame frame __attribute__((cleanup(try_leave)));

	if (__builtin_expect(!cxx, false))
		cxx = __cxa_get_globals ? __cxa_get_globals() : &no_cxx;
	frame.outer = innermost;
	frame.cfa = (uintptr_t)__builtin_dwarf_cfa();
	frame.seals = 0;
	frame.terminating = false;
	frame.cxx = *cxx;
	if (sigsetjmp(frame.landing, 0))
		return try_landed(&frame, caught);
	innermost = &frame;
	body(arg);
	return 0;
}
