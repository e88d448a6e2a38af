// SPDX-License-Identifier: GPL-2.0-only
#include "base/value.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define SPACES " \t\r\n\v\f"
#define DIGITS "0123456789"

enum {
	MAX_WORD = 64
};

int value_refuse(char *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error, VALUE_MAX_ERROR, format, arguments);
	va_end(arguments);
	return -EINVAL;
}

char *value_trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(SPACES, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, SPACES);
}

static bool is_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	text += strspn(text, SPACES);
	return !strncasecmp(text, word, length) && !text[length + strspn(text + length, SPACES)];
}

/* Levenshtein's distance, between the starts of long words. */
static int distance(const char *a, const char *b)
{
	int length = strnlen(b, MAX_WORD), row[MAX_WORD + 1];

	for (int j = 0; j <= MAX_WORD; j++)
		row[j] = j;
	for (int i = 0; i < MAX_WORD && a[i]; i++) {
		int diagonal = row[0]++;

		for (int j = 1; j <= length; j++) {
			int changed = diagonal + !!strncasecmp(&a[i], &b[j - 1], 1);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

int value_nearest(const char *word, const char *const names[], int count)
{
	int best = 0;

	for (int i = 1; i < count; i++)
		if (distance(word, names[i]) < distance(word, names[best]))
			best = i;
	return best;
}

int value_choice(const char *text, const char *const names[], int count, char *error)
{
	for (int i = 0; i < count; i++)
		if (is_word(text, names[i]))
			return i;

	value_refuse(error, "\"%.80s\" is not one of", text);
	for (int i = 0; i < count; i++) {
		size_t used = strlen(error);

		snprintf(error + used, VALUE_MAX_ERROR - used, "%s %s", i ? "," : "", names[i]);
	}
	return -EINVAL;
}

int value_set(const char *text, const char *const names[], int count, unsigned int defaults,
	      unsigned int *set, char *error)
{
	unsigned int found = 0;

	while (*(text += strspn(text, "," SPACES))) {
		size_t length = strcspn(text, "," SPACES);
		char word[MAX_WORD];
		int index;

		snprintf(word, sizeof(word), "%.*s", (int)length, text);
		text += length;
		if (is_word(word, "all"))
			found |= BIT(count) - 1;
		else if (is_word(word, "default"))
			found |= defaults;
		else if ((index = value_choice(word, names, count, error)) >= 0) /* NOLINT */
			found |= BIT(index);
		else
			return index;
	}
	if (!found)
		return value_refuse(error, "the list is empty; name at least one, such as %s",
				    names[0]);
	*set = found;
	return 0;
}

int value_number(const char *text, unsigned int least, unsigned int *number, char *error)
{
	const char *digits = text + strspn(text, SPACES);
	char *end;
	unsigned long value = strtoul(digits, &end, 10);

	if (!isdigit((unsigned char)*digits) || !is_word(end, "") || value < least ||
	    value > INT_MAX)
		return value_refuse(error, "\"%.80s\" is not a whole number from %u to %d", text,
				    least, INT_MAX);
	*number = value;
	return 0;
}

static unsigned int unit_ms(const char *text)
{
	static const struct {
		unsigned int ms;
		const char *names[5];
	} units[] = {
		{ 1, { "ms", "msec" } },
		{ 1000, { "s", "sec", "second", "seconds" } },
		{ 60000, { "m", "min", "minute", "minutes" } },
		{ 3600000, { "h", "hour", "hours" } },
		{ 86400000, { "d", "day", "days" } },
		{ 604800000, { "w", "week", "weeks" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *name = units[i].names; *name; name++)
			if (is_word(text, *name))
				return units[i].ms;
	return 0;
}

int value_duration(const char *text, uint64_t most_ms, uint64_t *ms, char *error)
{
	const char *digits = text + strspn(text, SPACES);
	char *end;
	double value = strtod(digits, &end);
	unsigned int unit = unit_ms(end);

	/* strtod() also takes signs, exponents and "nan". */
	if (end == digits || end != digits + strspn(digits, DIGITS ".") || !unit)
		return value_refuse(error, "\"%.80s\" is not a time such as 500ms, 2s or 5min",
				    text);
	value = value * unit + 0.5;
	if (value < 1 || value >= most_ms + 1.0)
		return value_refuse(error, "\"%.80s\" is not between 1ms and %llus", text,
				    (unsigned long long)most_ms / 1000);
	*ms = value;
	return 0;
}

int value_words(const char *text, struct words *words, char *error)
{
	char *out = words->text;
	int count = 0;

	if (strlen(text) >= sizeof(words->text))
		return value_refuse(error, "a command has at most %zu bytes; put it in a script",
				    sizeof(words->text) - 1);
	while (*(text += strspn(text, SPACES))) {
		char quote = 0;

		if (count == VALUE_MAX_ARGUMENTS)
			return value_refuse(error, "a command has at most %d words", count);
		words->argv[count++] = out;
		for (; *text && (quote || !strchr(SPACES, *text)); text++) {
			if (*text == quote)
				quote = 0;
			else if (!quote && (*text == '"' || *text == '\''))
				quote = *text;
			else
				*out++ = *text;
		}
		if (quote)
			return value_refuse(error, "the quote %c is not closed", quote);
		*out++ = '\0';
	}
	words->argv[count] = NULL;
	return 0;
}
