// SPDX-License-Identifier: GPL-2.0-only
#include "policy/settings.h"

#include <errno.h>
#include <string.h>

#include "base/value.h"

enum {
	DAY_MS = 86400000,
	MAX_BUDGET = 100000
};

static int parse_mode(struct settings *settings, const char *value, char *error)
{
	int index = value_choice(value, mode_names, MODE_COUNT, error);

	if (index < 0)
		return index;
	settings->engine.mode = index;
	return 0;
}

static int parse_faults(struct settings *settings, const char *value, char *error)
{
	return value_set(value, fault_names, FAULT_COUNT, FAULTS_DEFAULT, &settings->engine.faults,
			 error);
}

static int parse_ranking(struct settings *settings, const char *value, char *error)
{
	int index = value_choice(value, ranking_names, RANKING_COUNT, error);

	if (index < 0)
		return index;
	settings->engine.ranking = index;
	return 0;
}

static int parse_strategies(struct settings *settings, const char *value, char *error)
{
	return value_set(value, strategy_names, STRATEGY_COUNT, STRATEGIES_ALL,
			 &settings->engine.strategies, error);
}

static int parse_ms(const char *value, unsigned int most, unsigned int *result, char *error)
{
	uint64_t ms;
	int err = value_duration(value, most, &ms, error);

	if (!err)
		*result = ms;
	return err;
}

static int parse_deadline(struct settings *settings, const char *value, char *error)
{
	return parse_ms(value, SETTINGS_MAX_DEADLINE_MS, &settings->engine.deadline_ms, error);
}

static bool is_unlimited(const char *value, char *error)
{
	return !value_choice(value, (const char *[]){ "unlimited" }, 1, error);
}

static int parse_budget(struct settings *settings, const char *value, char *error)
{
	char count[16], period[32], one_period[sizeof(period) + 1];
	unsigned int budget;
	int end = 0;

	if (is_unlimited(value, error)) {
		settings->budget = BUDGET_UNLIMITED;
		return 0;
	}
	if (sscanf(value, " %15[0-9] / %31[^/]%n", count, period, &end) != 2 || value[end])
		return value_refuse(error, "\"%.80s\" is not a rate such as 10/min, or unlimited",
				    value);
	if (value_number(count, 0, &budget, error) || budget > MAX_BUDGET)
		return value_refuse(error, "a budget is at most %d, or unlimited", MAX_BUDGET);
	snprintf(one_period, sizeof(one_period), "%s%s", strchr("0123456789.", *period) ? "" : "1",
		 period);
	if (parse_ms(one_period, DAY_MS, &settings->budget_period_ms, error))
		return -EINVAL;
	settings->budget = budget;
	return 0;
}

static int parse_process_budget(struct settings *settings, const char *value, char *error)
{
	if (!is_unlimited(value, error))
		return value_number(value, 0, &settings->process_budget, error);
	settings->process_budget = BUDGET_UNLIMITED;
	return 0;
}

static int parse_cores(struct settings *settings, const char *value, char *error)
{
	static const char *const names[] = { "no", "yes", "false", "true", "off", "on" };
	int index = value_choice(value, names, ARRAY_SIZE(names), error);

	if (index < 0)
		return index;
	settings->cores = index % 2;
	return 0;
}

static int parse_restart(struct settings *settings, const char *value, char *error)
{
	static const char *const names[RESTART_COUNT] = { "no", "graceful", "kill" };
	int index = value_choice(value, names, RESTART_COUNT, error);

	if (index < 0)
		return index;
	settings->restart = index;
	return 0;
}

static int parse_restart_after(struct settings *settings, const char *value, char *error)
{
	return parse_ms(value, DAY_MS, &settings->restart_after_ms, error);
}

static int parse_command(const char *value, char command[VALUE_MAX_COMMAND], char *error)
{
	struct words words;

	if (value_words(value, &words, error))
		return -EINVAL;
	snprintf(command, VALUE_MAX_COMMAND, "%s", words.argv[0] ? value : "");
	return 0;
}

static int parse_after_recovery(struct settings *settings, const char *value, char *error)
{
	return parse_command(value, settings->after_recovery, error);
}

static int parse_handler(struct settings *settings, const char *value, char *error)
{
	const char *colon = strchr(value, ':');
	char kinds[128], command[VALUE_MAX_COMMAND];
	unsigned int faults;

	if (!colon || colon - value >= (int)sizeof(kinds))
		return value_refuse(error, "write the faults, a colon and the command, as in %s",
				    "\"bus: /usr/local/bin/make-room\"");
	snprintf(kinds, sizeof(kinds), "%.*s", (int)(colon - value), value);
	if (value_set(kinds, fault_names, FAULT_COUNT, FAULTS_DEFAULT, &faults, error) ||
	    parse_command(colon + 1 + strspn(colon + 1, " \t"), command, error))
		return -EINVAL;
	for (int fault = 0; fault < FAULT_COUNT; fault++)
		if (faults & BIT(fault))
			snprintf(settings->handlers[fault], sizeof(command), "%s", command);
	return 0;
}

static int parse_handler_deadline(struct settings *settings, const char *value, char *error)
{
	return parse_ms(value, SETTINGS_MAX_DEADLINE_MS, &settings->handler_deadline_ms, error);
}

static int parse_timeout(struct settings *settings, const char *value, char *error)
{
	return value_number(value, 1, &settings->engine.timeout, error);
}

static int parse_steps(struct settings *settings, const char *value, char *error)
{
	return value_number(value, 0, &settings->engine.steps, error);
}

static int parse_frames(struct settings *settings, const char *value, char *error)
{
	return value_number(value, 0, &settings->engine.frames, error);
}

const struct setting setting_table[SETTING_COUNT] = {
	{ "mode", "MODE", "recover, observe (only say what would be done) or off", parse_mode },
	{ "faults", "LIST", "kinds of fault to recover, such as default,wild", parse_faults },
	{ "ranking", "RULE", "evidence (the default), paper or conservative", parse_ranking },
	{ "strategies", "LIST", "of profile, sbet, ftet, return, fer, voer, continue, interrupt",
	  parse_strategies },
	{ "deadline", "TIME", "the longest pause before the crash goes on (1s)", parse_deadline },
	{ "budget", "N/TIME", "recoveries of one program (10/min), or unlimited", parse_budget },
	{ "process-budget", "N", "recoveries in one process's life (100)", parse_process_budget },
	{ "cores", "yes|no", "save a small core at each new site (yes)", parse_cores },
	{ "restart", "HOW", "restart a recovered unit: no, graceful or kill", parse_restart, true },
	{ "restart-after", "TIME", "the grace before a restart (30s)", parse_restart_after, true },
	{ "after-recovery", "COMMAND", "run this after each recovery", parse_after_recovery },
	{ "handler", "FAULTS:COMMAND", "ask this first, while the task is frozen", parse_handler },
	{ "handler-deadline", "TIME", "how long a handler may take (5s)", parse_handler_deadline },
	{ "timeout", "N", "the paper's TIMEOUT, in instructions (1000)", parse_timeout },
	{ "steps", "N", "the paper's STEPS (100)", parse_steps },
	{ "frames", "N", "the paper's FRAMES (1)", parse_frames },
};

const struct setting *setting_find(const char *name, char *error)
{
	const char *names[SETTING_COUNT];

	for (int i = 0; i < SETTING_COUNT; i++) {
		names[i] = setting_table[i].name;
		if (!strcasecmp(name, names[i]))
			return &setting_table[i];
	}
	value_refuse(error, "unknown key \"%.80s\"; the nearest is \"%s\"", name,
		     names[value_nearest(name, names, SETTING_COUNT)]);
	return NULL;
}

void settings_print_options(FILE *out)
{
	for (int i = 0; i < SETTING_COUNT; i++) {
		const struct setting *setting = &setting_table[i];

		if (!setting->daemon_only)
			fprintf(out, "  --%s=%-*s  %s\n", setting->name,
				21 - (int)strlen(setting->name), setting->argument, setting->help);
	}
}
