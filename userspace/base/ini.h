/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text of settings files and runtime profiles: [headers], KEY = VALUE lines and comments. INI
 * libraries join an indented line to the one above, skip what they do not understand and forget
 * where a header stood; here each of those could widen a rule.
 */
#ifndef BASE_INI_H
#define BASE_INI_H

#include <stddef.h>

#include "base/value.h"

struct ini {
	/* Each gets trimmed text that it may change, and on failure writes @cause. */
	int (*header)(struct ini *ini, char *text);
	int (*assignment)(struct ini *ini, char *key, char *value);
	void *data;
	unsigned int line;
	char cause[VALUE_MAX_ERROR];
};

/* Stops at the first error, and returns -EINVAL with @ini's line and cause set. */
int ini_parse(struct ini *ini, const char *text, size_t size);

#endif
