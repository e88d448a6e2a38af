// SPDX-License-Identifier: GPL-2.0-only
/* The engine, on a task that jumps to an address with nothing there. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "arch/arch.h"
#include "backend/ptrace/proc.h"
#include "engine/engine.h"

#define NOWHERE (1UL << 20)

static int looks_left;

static ssize_t read_nothing(struct incident *in, uint64_t address, void *buffer, size_t size)
{
	return -EFAULT;
}

static int list_mappings(struct incident *in, struct mapping **list)
{
	return looks_left-- > 0 ? proc_mappings(getpid(), list) : -ESRCH;
}

static int open_nothing(struct incident *in, const struct mapping *code)
{
	return -ENOENT;
}

static void let_go(struct incident *in)
{
}

/* Why it is declined, if it ends after its mappings have been listed @looks times. */
static const char *reason_after(int looks)
{
	static const struct incident_ops ops = { read_nothing, list_mappings,
						 .open_code = open_nothing, .release = let_go };
	static struct report report;
	struct incident in = { &ops, SIGSEGV, SEGV_MAPERR, NOWHERE };

	arch.set(&in.thread.regs, arch.pc, NOWHERE);
	looks_left = looks;
	engine_run(&in, &(struct engine_settings)ENGINE_DEFAULTS, NULL, &report);
	assert_int_equal(report.verdict, VERDICT_DECLINE);
	return report.reason;
}

static void a_task_that_ends_meanwhile_is_not_blamed(void **state)
{
	assert_non_null(strstr(reason_after(1), "it was killed"));
	assert_non_null(strstr(reason_after(9), "bad address"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_that_ends_meanwhile_is_not_blamed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
