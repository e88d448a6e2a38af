/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each test runs in a process of its own, since these tests take over signals, leave threads
 * behind and abort on purpose. Checks work on any thread.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <reprieve.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

struct test {
	const char *name;
	void (*run)(void);
	int signo; /* that it must die of, or 0 */
	const char *output; /* a pattern for all that it prints, as for fnmatch(3) */
	struct test *next;
};

void test_register(struct test *test);
__attribute__((noreturn)) void test_fail(const char *file, int line, const char *condition);
__attribute__((noreturn)) void test_skip(const char *reason);

#define TEST_DIES(name, signo, output)                                    \
	static void name(void);                                           \
	__attribute__((constructor)) static void register_##name(void)    \
	{                                                                 \
		static struct test test = { #name, name, signo, output }; \
		test_register(&test);                                     \
	}                                                                 \
	static void name(void)

#define TEST_PRINTS(name, output) TEST_DIES(name, 0, output)
#define TEST(name) TEST_PRINTS(name, "")
#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition))
#define CHECK_TEXT(text, expected) CHECK(!strcmp(text, expected))
#define OPAQUE __attribute__((noinline))

#ifdef __SANITIZE_THREAD__
#define SKIP_UNDER_TSAN(reason) test_skip("ThreadSanitizer " reason)
#else
#define SKIP_UNDER_TSAN(reason) (void)0
#endif

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define NEEDS_THREADED_FORK() test_skip("the sanitizer's own locks do not survive fork()")
#else
#define NEEDS_THREADED_FORK() (void)0
#endif

enum {
	PAGE = 65536 /* a multiple of any page size */
};

/* A handler that answers with the strategy that it was given as its arguments. */
const struct reprieve_strategy *answer(const struct reprieve_error *error, void *strategy);
void bind_answer(const char *name, const struct reprieve_strategy *strategy);

/* Bodies for reprieve_try(). The compiler cannot see what they do. */
void raise_name(void *name);
void store_to(void *address);
void run_illegal_instruction(void *unused);

/* Appends a letter to the trail, in which tests record the order of events. */
void mark(char letter);
extern char trail[];

char *map_inaccessible(size_t size);

/* Runs @count threads of body(0), body(1), ..., and waits for them. */
void run_threads(int count, void *(*body)(void *));

/* Runs @body in a child process, which must end well. */
void run_child(void (*body)(void));

/* Has SIGSEGV call reprieve_crashed(), on a separate stack if @stack is not NULL. */
void route_crashes(void *stack, size_t size);

#ifdef __cplusplus
}
#endif

#endif
