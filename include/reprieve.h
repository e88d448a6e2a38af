/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libreprieve: named error handlers that run on another thread, and can resume. See reprieve(3).
 *
 * Every function may be called from any thread, from a handler, and in the child of a fork().
 * Those that can fail return 0 or a negative errno value.
 */
#ifndef REPRIEVE_H
#define REPRIEVE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each counts the terminating null byte. */
#define REPRIEVE_NAME_SIZE 64
#define REPRIEVE_MESSAGE_SIZE 256

/* The name of the error that a recovered crash becomes. */
#define REPRIEVE_CRASH "crash"

/* It holds its own text, so a copy outlives the frames that raised it. */
struct reprieve_error {
	const void *object; /* as raised; a fault's is the start of its range, a crash's is NULL */
	void *address; /* of a fault, else NULL */
	int signo; /* of a fault, else 0 */
	int errnum; /* the raiser's errno, which the handler's thread does not share */
	unsigned int attempt; /* 1 when the handler first runs, and one more after each ReThrow */
	char name[REPRIEVE_NAME_SIZE];
	char message[REPRIEVE_MESSAGE_SIZE]; /* of a crash, else empty */
};

enum reprieve_action {
	REPRIEVE_CONTINUE = 1, /* return from the raise, or run the faulting instruction again */
	REPRIEVE_TERMINATE, /* unwind the raiser to its innermost reprieve_try() */
	REPRIEVE_RETHROW /* run the same handler again */
};

/*
 * What a handler answers. decide() runs next, on the handler's thread, and may block or raise.
 * To give a strategy settings, make this the first member of a larger structure. It is used after
 * the handler has returned, so it cannot be one of the handler's local variables.
 */
struct reprieve_strategy {
	enum reprieve_action (*decide)(const struct reprieve_strategy *self,
				       const struct reprieve_error *error);
};

extern const struct reprieve_strategy reprieve_continue, reprieve_terminate, reprieve_rethrow;

/* Waits and rethrows, until the handler has run @attempts times in all; then terminates. */
struct reprieve_retry {
	struct reprieve_strategy strategy; /* the handler returns the address of this */
	unsigned int attempts;
	unsigned int first_ms, max_ms; /* the wait doubles from the one up to the other */
};

#define REPRIEVE_RETRY(attempts, first_ms, max_ms)                          \
	{                                                                   \
		{ reprieve_retry_decide }, (attempts), (first_ms), (max_ms) \
	}

enum reprieve_action reprieve_retry_decide(const struct reprieve_strategy *self,
					   const struct reprieve_error *error);

/* Runs on a thread of the pool while the raiser is suspended, once for each raiser at a time. */
typedef const struct reprieve_strategy *reprieve_handler(const struct reprieve_error *error,
							 void *args);

/*
 * Binds @handler to the pair (@object, @name), in place of any other. @object is only compared,
 * and may be NULL; @name is copied. Fails with -EINVAL, -ENAMETOOLONG or -ENOMEM.
 */
int reprieve_bind(const void *object, const char *name, reprieve_handler *handler, void *args);

/*
 * Removes a binding, or fails with -ENOENT. It waits for the binding's running handlers, so their
 * arguments can then be freed. Called from a handler, it does not wait.
 */
int reprieve_unbind(const void *object, const char *name);

/*
 * Makes a SIGSEGV, SIGBUS, SIGFPE, SIGILL or arm64's brk whose address is among the @size bytes at
 * @start an error called @name, for @handler. Other signals go to the actions that were set when
 * the first range was bound. Fails as reprieve_bind() does, with -EEXIST if the range overlaps
 * another, or with -EAGAIN if no thread can be made.
 */
int reprieve_bind_range(const void *start, size_t size, const char *name, reprieve_handler *handler,
			void *args);

/* As reprieve_unbind(), for the range that begins at @start. */
int reprieve_unbind_range(const void *start);

/* Suspends the thread until the handler has decided. Keeps errno. Aborts if none is bound. */
void reprieve_raise(const void *object, const char *name);

/*
 * Calls body(arg). Returns 0 if it returned, or 1 if it was terminated, with the error in @caught
 * unless that is NULL. An exception or a cancellation may pass through; a longjmp() may not.
 */
int reprieve_try(void (*body)(void *), void *arg, struct reprieve_error *caught);

/*
 * Terminates with the error REPRIEVE_CRASH and a copy of @message, or aborts silently outside a
 * reprieve_try(). The daemon and `reprieve run` call this in a thread that has crashed, and a
 * program's own signal handler may.
 */
__attribute__((__noreturn__)) void reprieve_crashed(const char *message);

#ifdef __cplusplus
}
#endif

#endif
