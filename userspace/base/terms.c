// SPDX-License-Identifier: GPL-2.0-only
#include "base/terms.h"

#include <errno.h>

const char *const mode_names[MODE_COUNT] = { "off", "observe", "recover" };

const char *const fault_names[FAULT_COUNT] = {
	"null", "divide", "bus", "stack", "assert", "throw", "illegal", "wild", "abort",
};

const char *const fault_phrases[FAULT_COUNT] = {
	[FAULT_NULL] = "null pointer access",
	[FAULT_DIVIDE] = "arithmetic fault",
	[FAULT_BUS] = "bus error in a mapped file",
	[FAULT_STACK] = "stack overflow",
	[FAULT_ASSERT] = "failed assertion",
	[FAULT_THROW] = "uncaught C++ exception",
	[FAULT_ILLEGAL] = "trap instruction",
	[FAULT_WILD] = "invalid memory access",
	[FAULT_ABORT] = "call to abort",
};

const char *const ranking_names[RANKING_COUNT] = { "evidence", "paper", "conservative" };

const char *const strategy_names[STRATEGY_COUNT] = {
	"profile", "sbet", "ftet", "return", "fer", "voer", "continue", "interrupt",
};

const char *const ending_names[ENDING_COUNT] = {
	"untried", "waits", "exits", "faults", "blocked", "timeout", "unmodelled",
};

const char *const grade_names[GRADE_COUNT] = { "rejected", "guessed", "dropped", "reported" };

const char *const verdict_names[VERDICT_COUNT] = {
	"declined",
	"delivered",
	"observed",
	"recovered",
};

const char *const counter_names[COUNTER_COUNT] = { "none", "steps", "perf" };

const int fault_errnos[FAULT_COUNT] = {
	[FAULT_NULL] = EFAULT,	[FAULT_DIVIDE] = EDOM,	  [FAULT_BUS] = EIO,
	[FAULT_STACK] = ENOMEM, [FAULT_ASSERT] = EINVAL,  [FAULT_THROW] = EINVAL,
	[FAULT_WILD] = EFAULT,	[FAULT_ILLEGAL] = EINVAL, [FAULT_ABORT] = EINVAL,
};
