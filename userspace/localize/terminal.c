// SPDX-License-Identifier: GPL-2.0-only
#include "localize/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOG_INTERVAL (5 * G_TIME_SPAN_SECOND)

bool terminal_quiet;
static bool line_drawn;

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *line = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);

		if (letter == '\n')
			g_string_append(line, "\\n");
		else if (g_unichar_isprint(letter))
			g_string_append_unichar(line, letter);
		else
			g_string_append_printf(line, "\\u%04x", letter);
	}
	return g_string_free(line, FALSE);
}

static void erase_line(void)
{
	if (line_drawn)
		fputs("\r\033[K", stderr);
	line_drawn = false;
}

void progress(const char *title, unsigned int done, unsigned int total)
{
	static gint64 logged;
	gint64 now = g_get_monotonic_time();

	erase_line();
	logged = logged ?: now;
	if (terminal_quiet || done == total)
		return;
	if (isatty(STDERR_FILENO)) {
		fprintf(stderr, "%s: %u of %u", title, done, total);
		line_drawn = true;
	} else if (now - logged > LOG_INTERVAL) {
		note("%s: %u of %u", title, done, total);
		logged = now;
	}
}

static void G_GNUC_PRINTF(1, 0) say(const char *format, va_list arguments)
{
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	g_autofree char *line = printable(text);

	erase_line();
	fprintf(stderr, "reprieve localize: %s\n", line);
}

void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!terminal_quiet)
		say(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}
