// SPDX-License-Identifier: GPL-2.0-only
#include "trial/output.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define ESCAPE '\033'
/* Those that terminfo strings are made of. NUL is padding. */
#define TERMINAL_CONTROLS "\a\b\t\r\016\017"

enum {
	MIN_PROSE_WORDS = 4,
	MAX_PROMPT_WORDS = 6,
};

/* A text as a reader sees it. Each number is one "0", since prompts count. */
struct plain {
	char bytes[OUTCOME_MAX_TEXT + 1];
};

/* ECMA-48: a control sequence ends at its final byte, and a command string at BEL or ST. */
static const char *skip_escape(const char *at, const char *end)
{
	char kind = ++at < end ? *at++ : 0;

	if (kind == '[')
		while (at < end && *at++ < '@')
			continue;
	else if (kind == ']')
		while (at < end && *at != ESCAPE && *at++ != '\a')
			continue;
	else if (kind == '(' || kind == ')')
		at++;
	return at;
}

/* What joins one digit to the next in a number, as in 1.5e-06. */
static const char *skip_fraction(const char *at, const char *end)
{
	const char *next = at + (at < end && (*at == '.' || *at == 'e'));

	if (next > at && next < end && *at == 'e' && (*next == '-' || *next == '+'))
		next++;
	return next < end && isdigit((unsigned char)*next) ? next : at;
}

static void simplify(const struct text *text, struct plain *plain)
{
	const char *at = text->bytes, *end = at + MIN(text->size, sizeof(text->bytes));
	char *to = plain->bytes;
	unsigned char last = '\n';

	while (at < end) {
		unsigned char c = *at;

		if (c == ESCAPE) {
			at = skip_escape(at, end);
			continue;
		}
		at++;
		if (c != '\n' && (isspace(c) || iscntrl(c)))
			c = ' ';
		if (c == '\n' && last == ' ')
			to--;
		if (isdigit(c)) {
			c = '0';
			at = skip_fraction(at, end);
		}
		if (!(last == '\n' && isspace(c)) && !(c == last && (c == ' ' || c == '0')))
			*to++ = last = c;
	}
	*(last == ' ' ? to - 1 : to) = '\0';
}

static const char *last_line(const struct plain *plain)
{
	const char *newline = strrchr(plain->bytes, '\n');

	return newline ? newline + 1 : plain->bytes;
}

bool output_has_prompt(const struct text *text)
{
	struct plain plain;

	simplify(text, &plain);
	return text->size <= sizeof(text->bytes) && *last_line(&plain);
}

bool output_paints(const struct text *text)
{
	const char *at = text->bytes, *end = at + MIN(text->size, sizeof(text->bytes));

	while (at < end && (at = memchr(at, ESCAPE, end - at))) {
		const char *start = at;

		at = skip_escape(at, end);
		if (at <= end && at[-1] == 'H' && memchr(start, ';', at - start))
			return true;
	}
	return false;
}

bool output_prompts(const struct outcome *outcome)
{
	return output_has_prompt(&outcome->shown) || output_has_prompt(&outcome->errors);
}

static bool moves_cursor(const struct text *text)
{
	size_t size = MIN(text->size, sizeof(text->bytes));

	return memchr(text->bytes, '\r', size) && memchr(text->bytes, ESCAPE, size);
}

static const struct text *prompting_stream(const struct outcome *outcome)
{
	return output_has_prompt(&outcome->shown) ? &outcome->shown : &outcome->errors;
}

/* A prompt may be repeated on its line, or follow the start of an answer. */
static bool prompts_alike(const struct text *a, const struct text *b)
{
	struct plain one, other;

	if (moves_cursor(a) || output_paints(a))
		return true;
	simplify(a, &one);
	simplify(b, &other);
	return strstr(last_line(&one), last_line(&other)) ||
	       strstr(last_line(&other), last_line(&one));
}

bool output_keeps_prompt(const struct outcome *outcome)
{
	return !output_prompts(outcome) || moves_cursor(&outcome->shown) ||
	       output_paints(&outcome->shown) ||
	       prompts_alike(prompting_stream(outcome), &outcome->next_shown);
}

static bool ends_in_junk(const struct text *text)
{
	const char *at = text->bytes, *end = at + text->size;
	struct plain line;
	char *to = line.bytes;

	if (text->size > sizeof(text->bytes))
		return false;
	while (at < end) {
		if (*at == ESCAPE) {
			at = skip_escape(at, end);
			continue;
		}
		if (*at == '\n')
			to = line.bytes;
		else if (!strchr(TERMINAL_CONTROLS, *at))
			*to++ = *at;
		at++;
	}
	*to = '\0';
	return !text_is_safe(line.bytes);
}

bool output_garbles_prompt(const struct outcome *outcome)
{
	return outcome->next_ending == ENDING_WAITS && !ends_in_junk(&outcome->next_shown) &&
	       !output_paints(&outcome->shown) &&
	       (ends_in_junk(&outcome->shown) || ends_in_junk(&outcome->errors));
}

bool output_shares_prompt(const struct outcome *a, const struct outcome *b)
{
	return output_prompts(b) && prompts_alike(prompting_stream(a), prompting_stream(b));
}

/* Blank input makes a program repeat its prompt, with line ends between or without. */
static bool only_repeats(const char *line, size_t length, const char *prompt)
{
	size_t size = strlen(prompt);

	while (size && length >= size && !memcmp(line, prompt, size)) {
		line += size;
		length -= size;
		if (length && *line == ' ')
			line++, length--;
	}
	return !length;
}

/* The shortest text of which @line is one or more copies. */
static void find_prompt(char *line)
{
	size_t length = strlen(line);

	for (size_t size = 1; size < length; size++) {
		char cut = line[size];

		line[size] = '\0';
		if (only_repeats(line + length + 1, length, line))
			return;
		line[size] = cut;
	}
}

bool output_is_silent(const struct text *text, const struct text *idle, const char *message)
{
	char prompt[2 * sizeof(struct plain)];
	struct plain plain, quiet;
	size_t length;

	if (text->size > sizeof(text->bytes))
		return false;
	simplify(text, &plain);
	simplify(idle, &quiet);
	/* find_prompt() cuts the first copy, and reads the second. */
	stpcpy(stpcpy(prompt, last_line(&quiet)) + 1, last_line(&quiet));
	find_prompt(prompt);
	for (const char *line = plain.bytes; *line; line += length + !!line[length]) {
		length = strcspn(line, "\n");
		if (!only_repeats(line, length, prompt) &&
		    !(message && memmem(line, length, message + 1, strlen(message) - 1)))
			return false;
	}
	return true;
}

bool output_overlaps(const struct text *text, const struct text *success, const struct text *idle)
{
	struct plain plain, first;
	size_t size;

	if (output_is_silent(success, idle, NULL))
		return false;
	simplify(text, &plain);
	simplify(success, &first);
	size = strcspn(first.bytes, " \n");
	for (const char *line = plain.bytes; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, first.bytes, size) && strchr(" \n", line[size]))
			return true;
	}
	return false;
}

bool output_same(const struct text *a, const struct text *b)
{
	struct plain one, other;

	simplify(a, &one);
	simplify(b, &other);
	return !strcmp(one.bytes, other.bytes);
}

size_t output_weight(const struct text *text)
{
	struct plain plain;

	simplify(text, &plain);
	return strlen(plain.bytes) + (text->size - MIN(text->size, sizeof(text->bytes)));
}

unsigned int output_lines(const struct text *text)
{
	unsigned int count = 0;
	struct plain plain;

	simplify(text, &plain);
	for (const char *end = plain.bytes; (end = strchr(end, '\n')); end++)
		count++;
	return count;
}

/* What stands ahead of @message on its line. NULL if @plain does not have it. */
static const char *cut_label(struct plain *plain, const char *message)
{
	char *found = strstr(plain->bytes, message + 1);

	if (!found)
		return NULL;
	*(found > plain->bytes ? found - 1 : found) = '\0';
	return last_line(plain);
}

bool output_extends(const struct text *text, const struct text *end)
{
	return text->size > end->size && text->size <= sizeof(text->bytes) &&
	       !memcmp(text->bytes + text->size - end->size, end->bytes, end->size);
}

bool output_begins(const struct text *text, const struct text *start)
{
	const char *end = memrchr(start->bytes, '\n', MIN(start->size, sizeof(start->bytes)));
	struct plain whole, part;
	ptrdiff_t size;

	/* With other numbers in it, it is another result and no heading. */
	if (!end || memcmp(text->bytes, start->bytes, end - start->bytes))
		return false;
	simplify(text, &whole);
	simplify(start, &part);
	size = last_line(&part) - part.bytes;
	return size && size < last_line(&whole) - whole.bytes &&
	       !memcmp(whole.bytes, part.bytes, size);
}

void output_without_start(const struct text *text, const struct text *other, struct text *rest)
{
	size_t common = 0, size = text->size <= sizeof(text->bytes) ? text->size : 0;

	for (size_t i = 0; i < MIN(size, other->size) && text->bytes[i] == other->bytes[i]; i++)
		if (text->bytes[i] == '\n')
			common = i + 1;
	rest->size = text->size - common;
	memcpy(rest->bytes, text->bytes + common, MIN(rest->size, sizeof(rest->bytes)));
}

bool output_is_tail(const struct text *text, const struct text *tail)
{
	struct plain whole, part;
	size_t size, start, length;

	simplify(text, &whole);
	simplify(tail, &part);
	size = last_line(&whole) - whole.bytes;
	length = last_line(&part) - part.bytes;
	start = MIN(strcspn(part.bytes, " \n"), length);
	return length && size > length && strcspn(whole.bytes, " \n") < size - length + start &&
	       !memcmp(whole.bytes + size - length + start, part.bytes + start, length - start);
}

/* The last line that is no prompt. */
static const char *last_answer(struct plain *plain)
{
	char *end = strrchr(plain->bytes, '\n');

	*(end ?: plain->bytes) = '\0';
	return last_line(plain);
}

bool output_ends_alike(const struct text *text, const struct text *tail)
{
	struct plain one, other;
	const char *line, *end;

	simplify(text, &one);
	simplify(tail, &other);
	line = last_answer(&one);
	end = last_answer(&other);
	return strlen(line) >= strlen(end) && !strcmp(line + strlen(line) - strlen(end), end);
}

bool output_holds(const struct text *text, const char *message)
{
	struct plain plain;

	simplify(text, &plain);
	return cut_label(&plain, message);
}

bool output_prompt_holds(const struct text *text, const char *message)
{
	struct plain plain;

	simplify(text, &plain);
	return strstr(last_line(&plain), message + 1);
}

bool output_labels(const struct text *text, const char *message)
{
	struct plain plain;
	const char *label;

	simplify(text, &plain);
	for (label = cut_label(&plain, message); label && *label; label++)
		if (isalpha((unsigned char)*label))
			return true;
	return false;
}

bool output_embeds(const struct text *text, const struct text *success, const char *message)
{
	struct plain plain, other;
	const char *label;
	size_t size;

	simplify(text, &plain);
	simplify(success, &other);
	label = cut_label(&plain, message);
	/* What is painted on a screen has no line ends, so its first word may be of another row. */
	size = label ? strcspn(label, moves_cursor(text) ? "" : " ") : 0;
	return size && !strstr(other.bytes, message + 1) && !strncmp(other.bytes, label, size);
}

bool output_prompt_follows(const struct text *text)
{
	struct plain plain;

	simplify(text, &plain);
	return output_has_prompt(text) && last_line(&plain) != plain.bytes;
}

static unsigned int count_words(const char *at, char end)
{
	unsigned int words = 0, letters = 0;

	for (; *at && *at != end; at++) {
		letters = isalpha((unsigned char)*at) ? letters + 1 : 0;
		words += letters == 2;
	}
	return words;
}

bool output_is_sentence(const struct text *text)
{
	struct plain plain;

	simplify(text, &plain);
	return count_words(plain.bytes, '\0') > 1;
}

bool output_is_word(const struct text *text)
{
	struct plain plain;

	simplify(text, &plain);
	*(char *)last_line(&plain) = '\0';
	return count_words(plain.bytes, '\0') == 1;
}

bool output_is_prose(const struct text *text)
{
	struct plain plain;
	const char *line = plain.bytes;

	simplify(text, &plain);
	for (const char *end; (end = strchr(line, '\n')); line = end + 1)
		if (count_words(line, '\n') < MIN_PROSE_WORDS)
			return false;
	return line != plain.bytes;
}

/* What is painted on a screen has no line ends, and is no prompt for that. */
bool output_only_prompts(const struct text *text)
{
	struct plain plain;

	if (moves_cursor(text)) {
		simplify(text, &plain);
		if (count_words(last_line(&plain), '\0') > MAX_PROMPT_WORDS)
			return false;
	}
	return output_is_silent(text, text, NULL);
}
