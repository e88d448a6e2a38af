/* SPDX-License-Identifier: GPL-2.0-only */
/* What a rule can set. One table gives the keys of reprieve.conf and the options of `run`. */
#ifndef POLICY_SETTINGS_H
#define POLICY_SETTINGS_H

#include <stdbool.h>
#include <stdio.h>

#include "base/value.h"
#include "engine/engine.h"

enum {
	SETTINGS_MAX_DEADLINE_MS = 60000,
	SETTING_COUNT = 16,
};

#define BUDGET_UNLIMITED (~0U)

enum restart {
	RESTART_NO,
	RESTART_GRACEFUL,
	RESTART_KILL,
	RESTART_COUNT,
};

/* Plain data, which may be copied. An empty command is none. */
struct settings {
	struct engine_settings engine; /* its mode may be MODE_OFF here */
	unsigned int budget, budget_period_ms; /* recoveries of one program in one cgroup */
	unsigned int process_budget; /* recoveries in one process's life */
	bool cores;
	enum restart restart;
	unsigned int restart_after_ms;
	char after_recovery[VALUE_MAX_COMMAND];
	char handlers[FAULT_COUNT][VALUE_MAX_COMMAND];
	unsigned int handler_deadline_ms;
};

/* Those of `reprieve run`. The daemon's differ in the mode alone. */
#define SETTINGS_DEFAULTS                                                           \
	{                                                                           \
		.engine = ENGINE_DEFAULTS, .budget = 10, .budget_period_ms = 60000, \
		.process_budget = 100, .cores = true, .restart_after_ms = 30000,    \
		.handler_deadline_ms = 5000,                                        \
	}

struct setting {
	const char *name; /* the key, and the long option */
	const char *argument, *help;
	/*
	 * On a bad @value, leaves @settings alone, writes the cause to @error (VALUE_MAX_ERROR
	 * bytes, which may quote @value unescaped) and returns -EINVAL.
	 */
	int (*parse)(struct settings *settings, const char *value, char *error);
	bool daemon_only; /* not an option of `reprieve run` */
};

extern const struct setting setting_table[SETTING_COUNT];
#define SETTING_MODE (&setting_table[0])

/* Finds a setting whatever its letter case. Otherwise NULL, and @error names the nearest. */
const struct setting *setting_find(const char *name, char *error);

/* Prints the lines of `reprieve run --help` for the settings that are its options. */
void settings_print_options(FILE *out);

#endif
