// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/value.h"
#include "cli/verbs.h"
#include "policy/target.h"

enum {
	LONG_ONLY = 256,
	JSON = LONG_ONLY,
	RUNTIME,
	PROGRAM,
	PID
};

static const struct {
	const char *name;
	int code;
	unsigned int group;
	const char *argument, *help;
} table[] = {
	{ "unit", 'u', TAKES_FILTERS, "UNIT", "only this unit, or those that match this pattern" },
	{ "program", PROGRAM, TAKES_FILTERS, "PROGRAM", "only this program, by name or path" },
	{ "pid", PID, TAKES_FILTERS, "PID", "only this process" },
	{ "since", 'S', TAKES_FILTERS, "TIME", "not before 2027-01-31 14:00, yesterday or 2h ago" },
	{ "until", 'U', TAKES_FILTERS, "TIME", "not after this time" },
	{ "last", 'n', TAKES_LAST, "N", "only the latest N" },
	{ "runtime", RUNTIME, TAKES_RUNTIME, NULL, "only until the next boot" },
	{ "all", 'a', TAKES_ALL, NULL, "every candidate, and the C library's source lines too" },
	{ "json", JSON, 0, NULL, "print JSON" },
	{ "help", 'h', 0, NULL, "print this" },
};

static bool is_taken(size_t index, const struct usage *usage)
{
	return !table[index].group || (table[index].group & usage->takes);
}

static void help(const char *verb, const struct usage *usage)
{
	printf("Usage: reprieve %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", verb,
	       usage->operands ? " " : "", usage->operands ?: "", usage->about);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		char letter[] = { '-', table[i].code, ',', '\0' }, name[32];

		snprintf(name, sizeof(name), "--%s%s%s", table[i].name,
			 table[i].argument ? "=" : "", table[i].argument ?: "");
		if (is_taken(i, usage))
			printf("  %3s %-18s %s\n", table[i].code < LONG_ONLY ? letter : "", name,
			       table[i].help);
	}
	exit(EXIT_SUCCESS);
}

static bool parse_date(const char *text, struct tm *date)
{
	static const char *const formats[] = {
		"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R"
	};
	time_t now = time(NULL);
	struct tm today;

	localtime_r(&now, &today);
	today.tm_hour = today.tm_min = today.tm_sec = 0;
	today.tm_isdst = -1;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *end;

		*date = today;
		end = strptime(text, formats[i], date);
		if (end && !*end)
			return true;
	}
	*date = today;
	date->tm_mday -= !strcasecmp(text, "yesterday");
	return !strcasecmp(text, "today") || !strcasecmp(text, "yesterday");
}

static uint64_t parse_time(const char *text)
{
	uint64_t now_us = clock_us(CLOCK_REALTIME), ms;
	char error[VALUE_MAX_ERROR], span[64];
	struct tm date;

	if (parse_date(text, &date))
		return mktime(&date) > 0 ? mktime(&date) * 1000000ULL : 0;
	snprintf(span, sizeof(span), "%s", text + (*text == '-'));
	if (target_ends_with(span, "ago"))
		span[strlen(span) - strlen("ago")] = '\0';
	if (value_duration(span, now_us / 1000, &ms, error))
		errx(EXIT_USAGE, "\"%s\" is not a time such as %s", TEXT(text),
		     "\"2027-01-31 14:00\", 14:00, today, yesterday or \"2h ago\"");
	return now_us - ms * 1000;
}

static void take(struct options *options, int code, const char *value)
{
	char error[VALUE_MAX_ERROR];

	options->json |= code == JSON;
	options->runtime |= code == RUNTIME;
	options->all |= code == 'a';
	if (code == 'u')
		options->unit = value;
	else if (code == PROGRAM)
		options->program = value;
	else if (code == 'S')
		options->since_us = parse_time(value);
	else if (code == 'U')
		options->until_us = parse_time(value);
	else if ((code == PID || code == 'n') &&
		 value_number(value, 1, code == PID ? &options->pid : &options->last, error))
		errx(EXIT_USAGE, "%s", TEXT(error));
}

static void list_options(const struct usage *usage, struct option *longs, char *letters)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!is_taken(i, usage))
			continue;
		*longs++ =
			(struct option){ table[i].name, !!table[i].argument, NULL, table[i].code };
		if (table[i].code < LONG_ONLY)
			letters +=
				sprintf(letters, table[i].argument ? "%c:" : "%c", table[i].code);
	}
}

struct options options_parse(int argc, char **argv, const struct usage *usage)
{
	struct option longs[ARRAY_SIZE(table) + 1] = { 0 };
	char letters[2 * ARRAY_SIZE(table) + 2] = ":";
	struct options options = { .until_us = UINT64_MAX };
	const char *verb = argv[0];

	list_options(usage, longs, letters + 1);
	for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
		bool is_letter = optopt > 0 && optopt < LONG_ONLY;

		if (code == 'h')
			help(verb, usage);
		if (code == ':')
			errx(EXIT_USAGE, "%s needs a value", TEXT(argv[optind - 1]));
		if (code == '?')
			errx(EXIT_USAGE, "unknown option \"%s\"; `reprieve %s --help` lists them",
			     TEXT(is_letter ? ((char[]){ '-', optopt, '\0' }) : argv[optind - 1]),
			     verb);
		take(&options, code, optarg);
	}
	if (argc - optind < usage->least || argc - optind > usage->most)
		errx(EXIT_USAGE, "%s takes %s; see `reprieve %s --help`", verb,
		     usage->operands ?: "options only", verb);
	options.operands = argv + optind;
	return options;
}
