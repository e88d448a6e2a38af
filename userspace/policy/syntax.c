// SPDX-License-Identifier: GPL-2.0-only
/*
 * The text of a settings file. INI libraries join an indented line to the one above, skip what
 * they do not understand and forget where a header stood; here each of those could widen a rule.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/rules.h"
#include "policy/value.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct parser {
	struct rules *rules;
	struct rule *rule; /* NULL before the first header or key */
	const char *file;
	unsigned int line;
	char cause[SETTINGS_MAX_ERROR];
};

static int open_rule(struct parser *parser, enum target_kind kind, const char *name)
{
	struct rules *rules = parser->rules;
	struct rule rule = { .line = parser->line }, *list;

	if (target_init(&rule.target, kind, name, parser->cause))
		return -EINVAL;
	if (rules->count == RULES_MAX)
		return value_refuse(parser->cause, "there are more than %d rules", RULES_MAX);
	list = reallocarray(rules->list, rules->count + 1, sizeof(*list));
	if (list) {
		rules->list = list;
		rule.file = strdup(parser->file);
	}
	if (!list || !rule.file)
		return value_refuse(parser->cause, "out of memory");
	parser->rule = &list[rules->count++];
	*parser->rule = rule;
	return 0;
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static int parse_header(struct parser *parser, char *line)
{
	size_t length = strlen(line);
	char *kind, *name;
	int index;

	if (line[length - 1] != ']')
		return value_refuse(parser->cause, "the header does not end with ]");
	line[length - 1] = '\0';
	kind = value_trim(line + 1);
	name = kind + strcspn(kind, " \t");
	if (*name)
		*name++ = '\0';
	name = unquote(value_trim(name));
	index = value_choice(kind, target_kind_names, TARGET_KINDS, parser->cause);
	return index < 0 ? index : open_rule(parser, index, name);
}

/* The daemon runs commands as root, so nothing but the file may say which. */
static int check_commands(const struct settings *settings, char *cause)
{
	for (int i = 0; i <= FAULT_COUNT; i++) {
		const char *command =
			i < FAULT_COUNT ? settings->handlers[i] : settings->after_recovery;
		struct words words;

		if (!value_words(command, &words, cause) && *command && *words.argv[0] != '/')
			return value_refuse(cause, "give the full path of \"%.80s\"",
					    words.argv[0]);
	}
	return 0;
}

static int parse_assignment(struct parser *parser, char *key, char *value)
{
	const struct setting *setting = setting_find(key, parser->cause);
	struct settings scratch = SETTINGS_DEFAULTS;
	struct rule *rule;
	char *copy;

	/* The quotes in a command are its own. */
	if (setting && strcmp(setting->name, "after-recovery"))
		value = unquote(value);
	if (!setting || setting->parse(&scratch, value, parser->cause) ||
	    check_commands(&scratch, parser->cause) ||
	    (!parser->rule && open_rule(parser, TARGET_SYSTEM, "")))
		return -EINVAL;
	rule = parser->rule;
	/* It is what a forgotten header looks like. */
	if (rule_value(rule, setting) && strcmp(setting->name, "handler"))
		return value_refuse(parser->cause, "the rule of line %u has already set %s",
				    rule->line, setting->name);
	if (rule->count == RULE_MAX_ASSIGNMENTS)
		return value_refuse(parser->cause,
				    "the rule has more handlers than there are faults");
	copy = strdup(value);
	if (!copy)
		return value_refuse(parser->cause, "out of memory");
	rule->assignments[rule->count++] = (struct assignment){ setting, copy };
	return 0;
}

/* A comment starts a line with # or ;, or starts a word with # outside quotes. */
static char *cut_comment(char *line)
{
	char quote = 0;

	for (char *c = line; *c; c++) {
		if (*c == quote) {
			quote = 0;
		} else if (!quote && (*c == '"' || *c == '\'')) {
			quote = *c;
		} else if (!quote && *c == '#' && (c == line || c[-1] == ' ' || c[-1] == '\t')) {
			*c = '\0';
			break;
		}
	}
	line = value_trim(line);
	return *line == ';' ? strchr(line, '\0') : line;
}

static int parse_line(struct parser *parser, char *line)
{
	char *equals;

	/* A line that was copied from a web page has them, and nobody can see them. */
	for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
		space[0] = space[1] = ' ';
	line = cut_comment(line);
	if (!*line)
		return 0;
	if (*line == '[')
		return parse_header(parser, line);
	equals = strchr(line, '=');
	if (!equals)
		return value_refuse(parser->cause,
				    "\"%.80s\" is neither KEY = VALUE nor a [KIND NAME] header",
				    line);
	*equals = '\0';
	return parse_assignment(parser, value_trim(line), value_trim(equals + 1));
}

static int parse_lines(struct parser *parser, char *text)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (; *text; parser->line++) {
		char *line = text, *end = text + strcspn(text, "\r\n");

		text = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
		*end = '\0';
		if (parse_line(parser, line))
			return -EINVAL;
	}
	return 0;
}

int rules_parse(struct rules *rules, const char *file, const char *text, size_t size, char *error)
{
	struct parser parser = { .rules = rules, .file = file, .line = 1 };
	char *copy = strndup(text, size);
	int err;

	if (!copy)
		err = value_refuse(parser.cause, "out of memory");
	else if (strlen(copy) < size)
		err = value_refuse(parser.cause,
				   "it holds NUL bytes; if it is UTF-16, save as UTF-8");
	else
		err = parse_lines(&parser, copy);
	if (err)
		snprintf(error, RULES_MAX_ERROR, "%s:%u: %s", file, parser.line, parser.cause);
	free(copy);
	return err;
}
