// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A Terminate is a forced unwind, as a thread's cancellation is: cleanups run, and no typed catch
 * matches. After a fault some frames cannot be entered. The unwinder has no way to pass over one,
 * so the unwind starts afresh from the next frame that can.
 */
#include "lib/terminate.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/arch.h"
#include "lib/callsite.h"
#include "lib/error.h"
#include "lib/try.h"

#define EXCEPTION_CLASS 0x5250525654524d00 /* "RPRVTRM" */

enum {
	CLEANUP_ROOM = 16384, /* for a frame's cleanups, the unwinder and the dynamic linker */
	SMALLEST_PAGE = 4096,
};

/* AddressSanitizer must forget the frames that are left, and does not watch a forced unwind. */
extern void __asan_handle_no_return(void) __attribute__((weak));

/* The kernel reads the set before it refuses the request, so this tests without faulting. */
static bool is_readable(uintptr_t address)
{
	int before = errno;
	bool readable =
		!syscall(SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) || errno != EFAULT;

	errno = before;
	return readable;
}

/* Cleanups run on their own frame's stack, even if the signal handler had another. */
static bool has_room(struct unwinding *unwinding, uintptr_t sp)
{
	if (!unwinding->maybe_cramped)
		return true;
	if (sp < unwinding->floor)
		return false;
	for (uintptr_t depth = 0; depth <= CLEANUP_ROOM; depth += SMALLEST_PAGE) {
		uintptr_t page = (sp - depth) & -(uintptr_t)SMALLEST_PAGE;

		if (!is_readable(page)) {
			unwinding->floor = page + SMALLEST_PAGE + CLEANUP_ROOM;
			return false;
		}
	}
	unwinding->maybe_cramped = false;
	return true;
}

static bool was_interrupted(struct _Unwind_Context *context)
{
	int exact;

	_Unwind_GetIPInfo(context, &exact);
	return exact;
}

static enum callsite callsite_of(struct _Unwind_Context *context)
{
	/* A return address may already belong to the statement after the call. */
	uintptr_t pc = _Unwind_GetIP(context) - !was_interrupted(context);

	return callsite_classify(_Unwind_GetLanguageSpecificData(context),
				 pc - _Unwind_GetRegionStart(context));
}

static bool can_enter(struct unwinding *unwinding, enum callsite site)
{
	/*
	 * The C++ runtime terminates if it catches a foreign exception while it holds another. And
	 * Clang guards the cleanups in a landing pad with a catch-all that aborts.
	 */
	if (site == CALLSITE_CATCHES_ALL &&
	    (try_cxx_exceptions()->caught || unwinding->from_cleanup))
		return false;
	return site != CALLSITE_FORBIDS && has_room(unwinding, unwinding->sp);
}

/* Does what returning from the handler would have done. */
static void leave_signal_handler(const ucontext_t *context)
{
	pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
	arch_restore_float_control(context);
}

/* Sees each frame from the inside out. */
static void visit(struct try_frame *frame, struct _Unwind_Context *context)
{
	struct unwinding *unwinding = &frame->unwinding;
	struct cxx_exceptions *cxx = try_cxx_exceptions();
	uintptr_t inner = unwinding->cfa;

	/* For the frame being visited, libgcc's "CFA" is that of its callee: its stack pointer. */
	unwinding->sp = unwinding->cfa = _Unwind_GetCFA(context);
	unwinding->pc = _Unwind_GetIP(context);
	if (was_interrupted(context)) {
		leave_signal_handler(arch_signal_context(inner));
		/* On arm64, the "CFA" is here a place in the signal frame. */
		unwinding->sp = arch_context_sp(arch_signal_context(inner));
		unwinding->unforeseen = unwinding->maybe_cramped = true;
		unwinding->floor = 0;
	}
	if (unwinding->cfa == frame->cfa) /* the try's own cleanup, which lands, was skipped */
		try_land(frame);
	/* Exceptions caught outside the try are set aside until it lands; see can_enter(). */
	if (cxx->caught == frame->cxx.caught)
		cxx->caught = NULL;
}

/* The unwinder stops at code that has no tables, or with no pc after the outermost frame. */
static _Noreturn void unwinder_stopped(struct try_frame *frame)
{
	if (!frame->unwinding.pc)
		error_abort(
			&frame->error,
			"its reprieve_try() is not on this stack; do not leave one by longjmp()");
	try_land(frame);
}

static _Noreturn void unwind_innermost(void);

struct search {
	struct try_frame *frame;
	bool past_skipped;
};

static _Unwind_Reason_Code search_step(struct _Unwind_Context *context, void *arg)
{
	struct search *search = arg;
	struct unwinding *unwinding = &search->frame->unwinding;
	enum callsite site;

	if (!search->past_skipped) {
		search->past_skipped = _Unwind_GetCFA(context) == unwinding->cfa;
		return _URC_NO_REASON;
	}
	visit(search->frame, context);
	site = callsite_of(context);
	if (site != CALLSITE_PLAIN && !was_interrupted(context) && can_enter(unwinding, site))
		arch_call_from(context, unwind_innermost);
	return _URC_NO_REASON;
}

/* Goes on from the first frame outside the last one visited that has cleanups and can run them. */
static _Noreturn void skip_frame(struct try_frame *frame)
{
	_Unwind_Backtrace(search_step, &(struct search){ frame });
	unwinder_stopped(frame);
}

/* The unwinder calls this for each frame, before the frame's personality routine. */
static _Unwind_Reason_Code unwind_step(int version, _Unwind_Action actions,
				       _Unwind_Exception_Class class,
				       struct _Unwind_Exception *exception,
				       struct _Unwind_Context *context, void *arg)
{
	struct try_frame *frame = arg;
	enum callsite site;

	visit(frame, context);
	if (actions & _UA_END_OF_STACK)
		unwinder_stopped(frame);
	if (!frame->unwinding.unforeseen)
		return _URC_NO_REASON;
	site = callsite_of(context);
	if (site != CALLSITE_PLAIN && !can_enter(&frame->unwinding, site))
		skip_frame(frame);
	return _URC_NO_REASON;
}

static void unwind_innermost(void)
{
	struct try_frame *frame = try_innermost();

	_Unwind_ForcedUnwind(&frame->unwinding.exception, unwind_step, frame);
	try_land(frame);
}

static void on_swallowed(_Unwind_Reason_Code reason, struct _Unwind_Exception *exception)
{
	const char *frame = (char *)exception - offsetof(struct try_frame, unwinding.exception);

	error_abort(&((const struct try_frame *)frame)->error,
		    "a catch (...) swallowed its Terminate; end that block with \"throw;\"");
}

static struct try_frame *set_out(const struct reprieve_error *error)
{
	struct try_frame *frame = try_innermost();

	if (!frame)
		error_abort(error, "it was terminated outside any reprieve_try()");
	if (frame->seals)
		error_abort(
			error,
			"it was terminated in a signal handler that interrupted a call to the library");
	frame->error = *error;
	frame->unwinding = (struct unwinding){
		.exception = { .exception_class = EXCEPTION_CLASS,
			       .exception_cleanup = on_swallowed },
		.from_cleanup = frame->terminating,
	};
	frame->terminating = true;
	if (__asan_handle_no_return)
		__asan_handle_no_return();
	return frame;
}

void terminate(const struct reprieve_error *error)
{
	set_out(error);
	unwind_innermost();
}

void terminate_without_cleanups(const struct reprieve_error *error, const ucontext_t *context)
{
	struct try_frame *frame = set_out(error);

	leave_signal_handler(context);
	try_land(frame);
}

void terminate_unforeseen(const struct reprieve_error *error)
{
	set_out(error)->unwinding.unforeseen = true;
	unwind_innermost();
}
