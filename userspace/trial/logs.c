// SPDX-License-Identifier: GPL-2.0-only
#include "trial/logs.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
	DIGITS_OF_SECONDS = 10
};

/* A line of a log is text that tells the time. A journal's records are data. */
static bool is_timed_text(const char *bytes, size_t size)
{
	static const char form[] = "00:00:00";
	size_t matched = 0;
	bool timed = false;

	for (size_t i = 0; i < size; i++) {
		char c = isdigit((unsigned char)bytes[i]) ? '0' : bytes[i];

		if (!c || c == '\r')
			return false;
		if (c == form[matched])
			matched++;
		else if (c != '0' || matched != 2)
			matched = c == '0';
		timed |= matched == strlen(form);
		matched %= strlen(form);
	}
	return timed;
}

/* Since 1970, as Squid's and Mosquitto's lines do. */
static bool starts_with_seconds(const char *bytes, size_t size)
{
	size_t digits = 0;

	while (digits < size && isdigit((unsigned char)bytes[digits]))
		digits++;
	return digits == DIGITS_OF_SECONDS;
}

/* A server's journal may well be called data.log. It may write a log's line in several parts. */
static bool is_appended_log(struct sandbox *sandbox, struct file *file, const char *bytes,
			    size_t size)
{
	if (!file->origin || !file->origin->log)
		return false;
	file->timed |= is_timed_text(bytes, size) || starts_with_seconds(bytes, size);
	return file->timed || !descriptors_serve(&sandbox->context->descriptors);
}

/* It was emptied when it was opened, so it is no journal to be replayed. */
static bool is_transcript(struct sandbox *sandbox, const struct file *file, const char *bytes,
			  size_t size)
{
	if (!file->origin || !file->origin->transcript ||
	    descriptors_serve(&sandbox->context->descriptors))
		return false;
	for (size_t i = 0; i < size; i++)
		if (iscntrl((unsigned char)bytes[i]) && !isspace((unsigned char)bytes[i]))
			return false;
	return true;
}

bool logs_take(struct sandbox *sandbox, struct file *file, const char *bytes, size_t size)
{
	if (file->kind == DESCRIPTOR_SYSLOG || is_appended_log(sandbox, file, bytes, size) ||
	    is_transcript(sandbox, file, bytes, size) ||
	    file_same(file, files_standard(&sandbox->files, STDERR_FILENO)))
		return true;
	return (file->log_like || file->kind == DESCRIPTOR_PIPE) &&
	       (file->flags & O_ACCMODE) == O_WRONLY && is_timed_text(bytes, size) &&
	       bytes[size - 1] == '\n';
}
