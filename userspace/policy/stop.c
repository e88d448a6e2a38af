// SPDX-License-Identifier: GPL-2.0-only
#include "policy/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/places.h"

/* The kernel reads a boolean by its first letter, or two for "on" and "off". */
static bool is_true(const char *value)
{
	return strchr("1yYtT", *value) || !strncasecmp(value, "on", 2);
}

static bool booted_off(void)
{
	char line[4096] = "", *rest = line, *word;
	bool off = false;

	file_read(AT_FDCWD, PLACE("/proc/cmdline"), line, sizeof(line));
	while ((word = strsep(&rest, " \n")) && strcmp(word, "--")) {
		const char *name = strsep(&word, "=");

		if (!strcmp(name, "reprieve.off"))
			off = !word || is_true(word);
	}
	return off;
}

bool stop_is_set(void)
{
	return !access(PLACE(PLACE_RUNTIME "/off"), F_OK) ||
	       !access(PLACE(PLACE_STATE "/off"), F_OK) ||
	       (booted_off() && access(PLACE(PLACE_RUNTIME "/on"), F_OK));
}

static int remove_flag(const char *path)
{
	return access(path, F_OK) || !unlink(path) ? 0 : -errno;
}

/* The flag under /run holds even if the disk is full or read-only. */
int stop_set(bool off)
{
	if (off) {
		file_replace(PLACE(PLACE_RUNTIME), "off", "", false);
		return file_replace(PLACE(PLACE_STATE), "off", "", true);
	}
	return remove_flag(PLACE(PLACE_STATE "/off"))		?:
		       remove_flag(PLACE(PLACE_RUNTIME "/off")) ?:
		       file_replace(PLACE(PLACE_RUNTIME), "on", "", false);
}
