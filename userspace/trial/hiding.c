// SPDX-License-Identifier: GPL-2.0-only
#include "trial/hiding.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "context/libc.h"

enum {
	MAX_BLANKED = 64 << 10
};

/* A blank line would use up whatever the failed command has left in store for the next. */
static void blank_scanner(struct instance *instance, const struct own_input *hidden)
{
	size_t size = MIN(hidden->size, MAX_BLANKED);
	char blanks[MAX_BLANKED];

	memset(blanks, ' ', MAX(size, 1));
	instance_write(instance, hidden->address, blanks, size);
	if (hidden->initial)
		instance_write(instance, hidden->initial, blanks, 1);
}

/* A reader may end each line or word that it takes with a NUL. */
static bool is_text(const char *at, size_t left)
{
	unsigned char c = at[!*at && left > 1];

	return !iscntrl(c) || isspace(c);
}

static void blank_own_buffer(struct driver *driver)
{
	struct instance *instance = &driver->sandbox.instance;
	const struct trials *trials = driver->trials;
	size_t size = MIN(trials->hidden.size, MAX_BLANKED), length = 0;
	char text[MAX_BLANKED];

	if (!instance_read(instance, trials->hidden.address, text, size))
		return;
	for (; length < size && is_text(text + length, size - length); length++)
		if (text[length] && text[length] != '\n' &&
		    (!trials->blanks_initials || !length || !text[length - 1] ||
		     text[length - 1] == '\n'))
			text[length] = ' ';
	instance_write(instance, trials->hidden.address, text, length);
}

void hide_later_input(struct driver *driver)
{
	struct read_ahead ahead = libc_read_ahead(driver->sandbox.context);
	const struct farewells *farewells = &driver->trials->farewells;
	char blanks[FAREWELL_MAX_SIZE];

	memset(blanks, ' ', sizeof(blanks));
	for (unsigned int i = 0; i < farewells->count; i++)
		instance_write(&driver->sandbox.instance, farewells->all[i].address, blanks,
			       farewells->all[i].size);
	if (ahead.end_slot)
		instance_write(&driver->sandbox.instance, ahead.end_slot, &ahead.line_end,
			       sizeof(ahead.line_end));
	if (driver->trials->hidden.scanned)
		blank_scanner(&driver->sandbox.instance, &driver->trials->hidden);
	else
		blank_own_buffer(driver);
}
