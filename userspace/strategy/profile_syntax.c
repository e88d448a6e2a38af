// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/profile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ini.h"
#include "base/value.h"

#define MESSAGE "$message"

enum key {
	KEY_SYMBOL,
	KEY_WITHIN,
	KEY_CRITICAL,
	KEY_ABORT,
	KEY_ROLLBACK,
	/* The rest belong to a way. */
	KEY_CALL,
	KEY_THEN,
	KEY_FAULTS,
	KEY_COUNT,
};

static const char *const keys[KEY_COUNT] = {
	"symbol", "within", "critical", "abort", "rollback", "call", "then", "faults",
};
static const char *const thens[THEN_COUNT] = { "raises", "fails", "returns", "restarts" };
static const char *const aborts[] = { "fault", "deliberate" };
static const char *const rollbacks[ROLLBACK_COUNT] = { "no", "handlers", "yes" };
static const char *const headers[] = { "way" };

static int copy(struct ini *ini, char *to, size_t room, const char *from, size_t length)
{
	if (length >= room)
		return value_refuse(ini->cause, "\"%.40s\" is longer than %zu bytes", from,
				    room - 1);
	*(char *)mempcpy(to, from, length) = '\0';
	return 0;
}

static int copy_name(struct ini *ini, char *to, const char *from)
{
	if (!*from || strpbrk(from, " \t"))
		return value_refuse(ini->cause, "\"%.40s\" is not the name of one symbol", from);
	return copy(ini, to, PROFILE_MAX_NAME, from, strlen(from));
}

static int parse_term(struct ini *ini, struct profile_way *way, struct term *term, const char *word)
{
	const char *message = strcasestr(word, MESSAGE), *rest;
	char *end;

	if (message) {
		rest = message + strlen(MESSAGE);
		term->kind = TERM_TEXT;
		return copy(ini, way->before, sizeof(way->before), word, message - word) ?:
			       copy(ini, way->after, sizeof(way->after), rest, strlen(rest));
	}
	if (!strcasecmp(word, "$state")) {
		term->kind = TERM_STATE;
		way->needs_state = true;
		return 0;
	}
	if (*word == '&' || *word == '*') {
		term->kind = *word == '&' ? TERM_ADDRESS : TERM_WORD;
		return copy_name(ini, term->symbol, word + 1);
	}
	term->kind = *word == '$' ? TERM_RESULT : TERM_NUMBER;
	term->number = strtoll(word + (*word == '$'), &end, 0);
	if (*end || !*word)
		return value_refuse(
			ini->cause,
			"\"%.40s\" is no number, &symbol, *symbol, $state, $N or text with $message",
			word);
	if (term->kind == TERM_RESULT && (term->number < 1 || term->number-- > way->call_count))
		return value_refuse(ini->cause, "%.40s is not the result of an earlier call", word);
	return 0;
}

static int parse_call(struct ini *ini, struct profile_way *way, const char *value)
{
	struct profile_call *call = &way->calls[way->call_count];
	struct words words;

	if (way->call_count == PLAN_MAX_STEPS)
		return value_refuse(ini->cause, "a way has at most %d calls", PLAN_MAX_STEPS);
	if (value_words(value, &words, ini->cause) ||
	    copy_name(ini, call->function, words.argv[0] ?: ""))
		return -EINVAL;
	for (int i = 0; words.argv[i + 1]; i++) {
		if (i == ARCH_ARGUMENTS)
			return value_refuse(ini->cause, "a call has at most %d arguments", i);
		if (parse_term(ini, way, &call->args[i], words.argv[i + 1]))
			return -EINVAL;
	}
	way->call_count++;
	return 0;
}

static int parse_symbols(struct ini *ini, struct profile_symbols *symbols, const char *value)
{
	struct words words;

	if (value_words(value, &words, ini->cause))
		return -EINVAL;
	for (char **word = words.argv; *word; word++) {
		if (symbols->count == PROFILE_MAX_SYMBOLS)
			return value_refuse(ini->cause, "a list has at most %d symbols",
					    PROFILE_MAX_SYMBOLS);
		if (copy_name(ini, symbols->names[symbols->count++], *word))
			return -EINVAL;
	}
	return 0;
}

static int parse_choice(struct ini *ini, unsigned int *choice, const char *value,
			const char *const *names, int count)
{
	int index = value_choice(value, names, count, ini->cause);

	*choice = index < 0 ? 0 : index;
	return index < 0 ? index : 0;
}

static int parse_way_key(struct ini *ini, struct profile_way *way, enum key key, const char *value)
{
	if (key == KEY_CALL)
		return parse_call(ini, way, value);
	if (key == KEY_FAULTS)
		return value_set(value, fault_names, FAULT_COUNT, FAULTS_ALL, &way->faults,
				 ini->cause);
	return parse_choice(ini, &way->then, value, thens, THEN_COUNT);
}

static int parse_assignment(struct ini *ini, char *name, char *value)
{
	struct profile *profile = ini->data;
	int key = value_choice(name, keys, KEY_COUNT, ini->cause);

	if (key < 0)
		return key;
	if ((key >= KEY_CALL) != !!profile->way_count)
		return value_refuse(ini->cause, "%s belongs %s", keys[key],
				    profile->way_count ? "before the first [way]" : "in a [way]");
	switch (key) {
	case KEY_SYMBOL:
		return copy_name(ini, profile->symbol, value);
	case KEY_WITHIN:
		return parse_symbols(ini, &profile->within, value);
	case KEY_CRITICAL:
		return *value ? parse_symbols(ini, &profile->critical, value) :
				value_refuse(ini->cause, "critical names no symbol");
	case KEY_ABORT:
		return parse_choice(ini, &profile->aborts_on_purpose, value, aborts,
				    ARRAY_SIZE(aborts));
	case KEY_ROLLBACK:
		return parse_choice(ini, &profile->rollback, value, rollbacks, ROLLBACK_COUNT);
	}
	return parse_way_key(ini, &profile->ways[profile->way_count - 1], key, value);
}

static int parse_header(struct ini *ini, char *text)
{
	struct profile *profile = ini->data;

	if (value_choice(text, headers, ARRAY_SIZE(headers), ini->cause) < 0)
		return -EINVAL;
	if (profile->way_count == PROFILE_MAX_WAYS)
		return value_refuse(ini->cause, "a profile has at most %d ways", PROFILE_MAX_WAYS);
	profile->ways[profile->way_count++].faults = FAULTS_ALL;
	return 0;
}

static int check_whole(struct ini *ini, const struct profile *profile)
{
	for (unsigned int i = 0; i < profile->way_count; i++)
		if (!profile->ways[i].call_count)
			return value_refuse(ini->cause, "way %u has no call", i + 1);
	return *profile->symbol ? 0 : value_refuse(ini->cause, "no symbol names the runtime");
}

int profile_parse(struct profile *profile, const char *text, size_t size, char *error)
{
	struct ini ini = { parse_header, parse_assignment, profile };

	if (!ini_parse(&ini, text, size) && !check_whole(&ini, profile))
		return 0;
	snprintf(error, PROFILE_MAX_ERROR, "%u: %s", ini.line, ini.cause);
	return -EINVAL;
}
