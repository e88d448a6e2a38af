// SPDX-License-Identifier: GPL-2.0-only
/* The localizer is a program of its own, so that the command does not need what it needs. */
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/verbs.h"
#include "record/text.h"

#define PROGRAM "reprieve-localize"

int verb_localize(int argc, char **argv)
{
	char self[PATH_MAX], beside[PATH_MAX + sizeof(PROGRAM)];
	const char *places[] = { beside, LIBEXECDIR "/reprieve/" PROGRAM };

	if (!realpath("/proc/self/exe", self))
		err(EXIT_FAILURE, "cannot read /proc/self/exe");
	snprintf(beside, sizeof(beside), "%s/" PROGRAM, dirname(self));
	for (int i = 0; i < 2; i++) {
		argv[0] = (char *)places[i];
		execv(places[i], argv);
		if (errno != ENOENT)
			err(EXIT_FAILURE, "cannot run %s", TEXT(places[i]));
	}
	warnx("the localizer is not installed: there is no %s", places[1]);
	return EXIT_FAILURE;
}
