// SPDX-License-Identifier: GPL-2.0-only
/* Prints TAP. An argument selects the tests whose names contain it. */
#include "harness.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	EXIT_SKIP = 77,
	HANG_SECONDS = 120,
};

static struct test *tests, **last = &tests;

/* Faults are the tests' business. */
const char *__tsan_default_options(void)
{
	return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:halt_on_error=1:atexit_sleep_ms=0";
}

const char *__asan_default_options(void)
{
	return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:detect_leaks=0";
}

void test_register(struct test *test)
{
	*last = test;
	last = &test->next;
}

void test_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
	_exit(1);
}

void test_skip(const char *reason)
{
	fputs(reason, stderr);
	_exit(EXIT_SKIP);
}

static int run_test(const struct test *test, char *output, size_t size)
{
	int log = memfd_create("output", 0), status;
	pid_t child = fork();
	ssize_t length;

	CHECK(log >= 0 && child >= 0);
	if (!child) {
		dup2(log, STDERR_FILENO);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		alarm(HANG_SECONDS);
		test->run();
		_exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child);
	length = pread(log, output, size - 1, 0);
	CHECK(length >= 0);
	output[length] = '\0';
	close(log);
	return status;
}

static bool report(int number, const struct test *test)
{
	static char output[16384];
	int status = run_test(test, output, sizeof(output));
	bool passed =
		test->signo ? WIFSIGNALED(status) && WTERMSIG(status) == test->signo : !status;

	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP) {
		printf("ok %d - %s # SKIP %s\n", number, test->name, output);
		return true;
	}
	passed &= !fnmatch(test->output, output, FNM_NOESCAPE);
	printf("%s %d - %s\n", passed ? "ok" : "not ok", number, test->name);
	if (!passed) {
		printf("# wait status %#x\n", status);
		for (char *line = strtok(output, "\n"); line; line = strtok(NULL, "\n"))
			printf("# %s\n", line);
	}
	return passed;
}

int main(int argc, char **argv)
{
	bool passed = true;
	int count = 0;

	setlinebuf(stdout);
	for (const struct test *test = tests; test; test = test->next)
		if (argc < 2 || strstr(test->name, argv[1]))
			passed &= report(++count, test);
	printf("1..%d\n", count);
	return !passed;
}
