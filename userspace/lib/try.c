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

static void try_leave(struct try_frame **frame)
{
	innermost = (*frame)->outer;
}

/* A function of its own, because its canonical frame address is how the unwinder knows the try. */
__attribute__((noinline)) static void try_call(struct try_frame *frame, void (*body)(void *),
					       void *arg)
{
	struct try_frame *entered __attribute__((cleanup(try_leave))) = frame;

	entered->sp = (uintptr_t)__builtin_dwarf_cfa();
	innermost = entered;
	body(arg);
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

	innermost = frame->outer;
	frame->unwinding.exception.exception_cleanup = NULL;
	cxx_restore(&frame->cxx);
	if (caught)
		*caught = frame->error.name[0] ? frame->error : bare_crash;
	return 1;
}

int reprieve_try(void (*body)(void *), void *arg, struct reprieve_error *caught)
{
	struct try_frame frame;

	if (__builtin_expect(!cxx, false))
		cxx = __cxa_get_globals ? __cxa_get_globals() : &no_cxx;
	frame.outer = innermost;
	frame.seals = 0;
	frame.cxx = *cxx;
	frame.error.name[0] = '\0';
	if (sigsetjmp(frame.landing, 0))
		return try_landed(&frame, caught);
	try_call(&frame, body, arg);
	return 0;
}
