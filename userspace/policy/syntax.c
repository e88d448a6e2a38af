// SPDX-License-Identifier: GPL-2.0-only
/* The headers and keys of a settings file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/ini.h"
#include "base/value.h"
#include "policy/rules.h"

struct parser {
	struct ini ini;
	struct rules *rules;
	struct rule *rule; /* NULL before the first header or key */
	const char *file;
};

static int open_rule(struct parser *parser, enum target_kind kind, const char *name)
{
	struct rules *rules = parser->rules;
	struct rule rule = { .line = parser->ini.line }, *list;

	if (target_init(&rule.target, kind, name, parser->ini.cause))
		return -EINVAL;
	if (rules->count == RULES_MAX)
		return value_refuse(parser->ini.cause, "there are more than %d rules", RULES_MAX);
	list = reallocarray(rules->list, rules->count + 1, sizeof(*list));
	if (list) {
		rules->list = list;
		rule.file = strdup(parser->file);
	}
	if (!list || !rule.file)
		return value_refuse(parser->ini.cause, "out of memory");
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

static int parse_header(struct ini *ini, char *kind)
{
	struct parser *parser = ini->data;
	char *name;
	int index;

	name = kind + strcspn(kind, " \t");
	if (*name)
		*name++ = '\0';
	name = unquote(value_trim(name));
	index = value_choice(kind, target_kind_names, TARGET_KINDS, parser->ini.cause);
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

static int parse_assignment(struct ini *ini, char *key, char *value)
{
	struct parser *parser = ini->data;
	const struct setting *setting = setting_find(key, parser->ini.cause);
	struct settings scratch = SETTINGS_DEFAULTS;
	struct rule *rule;
	char *copy;

	/* The quotes in a command are its own. */
	if (setting && strcmp(setting->name, "after-recovery"))
		value = unquote(value);
	if (!setting || setting->parse(&scratch, value, parser->ini.cause) ||
	    check_commands(&scratch, parser->ini.cause) ||
	    (!parser->rule && open_rule(parser, TARGET_SYSTEM, "")))
		return -EINVAL;
	rule = parser->rule;
	/* It is what a forgotten header looks like. */
	if (rule_value(rule, setting) && strcmp(setting->name, "handler"))
		return value_refuse(parser->ini.cause, "the rule of line %u has already set %s",
				    rule->line, setting->name);
	if (rule->count == RULE_MAX_ASSIGNMENTS)
		return value_refuse(parser->ini.cause,
				    "the rule has more handlers than there are faults");
	copy = strdup(value);
	if (!copy)
		return value_refuse(parser->ini.cause, "out of memory");
	rule->assignments[rule->count++] = (struct assignment){ setting, copy };
	return 0;
}

int rules_parse(struct rules *rules, const char *file, const char *text, size_t size, char *error)
{
	struct parser parser = { { parse_header, parse_assignment, &parser }, rules, .file = file };
	int err = ini_parse(&parser.ini, text, size);

	if (err)
		snprintf(error, RULES_MAX_ERROR, "%s:%u: %s", file, parser.ini.line,
			 parser.ini.cause);
	return err;
}
