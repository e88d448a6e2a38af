reprieve(3)

; SPDX-License-Identifier: LGPL-2.1-or-later

# NAME

libreprieve - named error handlers that run on another thread, and can resume

# SYNOPSIS

```
#include <reprieve.h>

typedef const struct reprieve_strategy *
reprieve_handler(const struct reprieve_error *error, void *args);

extern const struct reprieve_strategy
    reprieve_continue, reprieve_terminate, reprieve_rethrow;

int reprieve_bind(const void *object, const char *name,
                  reprieve_handler *handler, void *args);
int reprieve_unbind(const void *object, const char *name);
int reprieve_bind_range(const void *start, size_t size,
                        const char *name,
                        reprieve_handler *handler, void *args);
int reprieve_unbind_range(const void *start);
void reprieve_raise(const void *object, const char *name);
int reprieve_try(void (*body)(void *), void *arg,
                 struct reprieve_error *caught);
void reprieve_crashed(const char *message);
```

Compile and link with *pkg-config --cflags --libs reprieve*.

# DESCRIPTION

*reprieve_bind*() binds _handler_ and its _args_ to the pair of _object_ and
_name_, in place of any other. _object_ is only compared, and may be NULL.
_name_ is copied, and has 1 to 63 bytes.

*reprieve_raise*() suspends the calling thread, with its stack intact, and runs
the pair's handler on a thread of a pool. Raises in several threads run the
handler several times at once. A handler may itself raise, bind and unbind. It
returns a strategy:

*&reprieve_continue*
	The raise returns, with _errno_ unchanged.

*&reprieve_terminate*
	The raiser leaves to its innermost *reprieve_try*(). C++ destructors run on
	the way, and so do C cleanups that were compiled with *-fexceptions*. Only
	*catch (...)* sees a Terminate, and it must rethrow it.

*&reprieve_rethrow*
	The same handler runs again.

*reprieve_try*() calls _body_(_arg_). If that is terminated, the error is copied
to _caught_, unless that is NULL. A C++ exception or a cancellation may pass
through it. Leaving it by *longjmp*(3) or *swapcontext*(3) is undefined.

*reprieve_unbind*() removes a binding and waits for its running handlers, so
_args_ can then be freed. Called from a handler, it does not wait.

## The error

```
struct reprieve_error {
    const void *object;    /* as raised, or the start of the range */
    void *address;         /* of a fault */
    int signo;             /* of a fault */
    int errnum;            /* the raiser's errno */
    unsigned int attempt;  /* 1, and one more after each ReThrow */
    char name[REPRIEVE_NAME_SIZE];
    char message[REPRIEVE_MESSAGE_SIZE];  /* of a crash */
};
```

## Other strategies

A strategy is a *struct reprieve_strategy*, alone or as the first member of a
structure that holds its settings. Its function _decide_(_self_, _error_) runs
on the handler's thread once the handler has returned, and answers
*REPRIEVE_CONTINUE*, *REPRIEVE_TERMINATE* or *REPRIEVE_RETHROW*.

*REPRIEVE_RETRY*(_attempts_, _first_ms_, _max_ms_) initialises a *struct
reprieve_retry*, whose member _strategy_ decides with *reprieve_retry_decide*().
It waits and rethrows until the handler has run _attempts_ times, and then
terminates. The wait doubles from _first_ms_ up to _max_ms_.

## Hardware faults

*reprieve_bind_range*() makes a fault among the _size_ bytes at _start_ an error
called _name_. The address is that of the data for *SIGSEGV* and *SIGBUS*, and
that of the instruction for *SIGFPE*, *SIGILL* and, on arm64, the *SIGTRAP* of a
*brk*. A range is the same under any pointer tag. The handler runs on the pool,
so it need not be async-signal-safe, but it must not wait for a lock that the
faulting thread holds. Continue runs the instruction again.

The library holds those signals while any range is bound, and passes every
other one to the action that it found. Set your own actions first, or have them
call the one that they replace. *reprieve_unbind_range*() removes the range that
begins at _start_, and waits as *reprieve_unbind*() does.

## Crashes

Under *reprieve run* or the daemon, a crash inside *reprieve_try*() can become a
Terminate with the name *REPRIEVE_CRASH* and a message. They do that by calling
*reprieve_crashed*() in the crashed thread, and a program's own signal handler
may do the same. Outside any *reprieve_try*(), it aborts without a message.

After a crash or a fault, a Terminate skips the cleanups of frames that expected
no exception at that point, and of frames within 16 KiB of the stack's end.

# RETURN VALUE

*reprieve_try*() returns 0 if _body_ returned, and 1 if it was terminated. The
functions that bind and unbind return 0, or one of these:

*-EINVAL*
	The name is NULL or empty, the handler is NULL, or the range is empty or
	wraps around.

*-ENAMETOOLONG*
	The name has more than 63 bytes.

*-EEXIST*
	The range overlaps another.

*-ENOENT*
	There is nothing to unbind.

*-ENOMEM*, *-EAGAIN*
	There is no memory, or a range's first thread cannot be made.

# DIAGNOSTICS

The library names the error on standard error and aborts when a raise has no
handler, a Terminate has no *reprieve_try*() on its thread or is swallowed, a
signal handler terminates out of a call to the library, a handler gives no valid
answer, or no thread can be made and no running handler could free one.

# NOTES

All functions are thread-safe. None is a cancellation point. Bindings and ranges
survive *fork*(2). A child that is forked by a handler must exit or execute
before the handler returns.

The pool's threads block all signals but those of faults, and a program that a
handler starts inherits that mask.

# SEE ALSO

*reprieve*(1), *sigaction*(2)

Goldberg and Shefi, "Error Recovery Using Threads", Ben-Gurion University, 2007.
