// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

bool log_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	char ours[48];

	if (!stream || fstat(STDERR_FILENO, &status))
		return false;
	snprintf(ours, sizeof(ours), "%lu:%lu", status.st_dev, status.st_ino);
	return !strcmp(stream, ours);
}

void log_line(int priority, const char *format, ...)
{
	char line[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	/* Not through stderr, whose lock a stalled thread could keep from the others. */
	if (log_is_journal())
		dprintf(STDERR_FILENO, "<%d>%s\n", priority, TEXT(line));
	else
		dprintf(STDERR_FILENO, "reprieved: %s\n", TEXT(line));
}
