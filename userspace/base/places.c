// SPDX-License-Identifier: GPL-2.0-only
#include "base/places.h"

#include <stdio.h>
#include <stdlib.h>

char *place_path(char out[PATH_MAX], const char *place)
{
	snprintf(out, PATH_MAX, "%s%s", secure_getenv("REPRIEVE_ROOT") ?: "", place);
	return out;
}
