// SPDX-License-Identifier: GPL-2.0-only
#include "base/ini.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/value.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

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

static int parse_line(struct ini *ini, char *line)
{
	char *end, *equals;

	/* A line that was copied from a web page has them, and nobody can see them. */
	for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
		space[0] = space[1] = ' ';
	line = cut_comment(line);
	if (!*line)
		return 0;
	if (*line == '[') {
		end = strchr(line, '\0') - 1;
		if (*end != ']')
			return value_refuse(ini->cause, "the header does not end with ]");
		*end = '\0';
		return ini->header(ini, value_trim(line + 1));
	}
	equals = strchr(line, '=');
	if (!equals)
		return value_refuse(ini->cause, "\"%.80s\" is neither KEY = VALUE nor a [header]",
				    line);
	*equals = '\0';
	return ini->assignment(ini, value_trim(line), value_trim(equals + 1));
}

static int parse_lines(struct ini *ini, char *text)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (; *text; ini->line++) {
		char *line = text, *end = text + strcspn(text, "\r\n");

		text = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
		*end = '\0';
		if (parse_line(ini, line))
			return -EINVAL;
	}
	return 0;
}

int ini_parse(struct ini *ini, const char *text, size_t size)
{
	char *copy = strndup(text, size);
	int err;

	ini->line = 1;
	if (!copy)
		err = value_refuse(ini->cause, "out of memory");
	else if (strlen(copy) < size)
		err = value_refuse(ini->cause,
				   "it holds NUL bytes; if it is UTF-16, save as UTF-8");
	else
		err = parse_lines(ini, copy);
	free(copy);
	return err;
}
