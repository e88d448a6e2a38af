// SPDX-License-Identifier: GPL-2.0-only
/* The localizer is a program of its own, so that the command does not need what it needs. */
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/verbs.h"

#define PROGRAM "reprieve-localize"

static void run_from(const char *folder, const char *below, char **argv)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s/" PROGRAM, folder, below);
	argv[0] = path;
	execv(path, argv);
	if (errno != ENOENT)
		err(EXIT_FAILURE, "cannot run %s", TEXT(path));
}

int verb_localize(int argc, char **argv)
{
	char self[PATH_MAX], *folder;

	if (!realpath("/proc/self/exe", self))
		err(EXIT_FAILURE, "cannot read /proc/self/exe");
	folder = dirname(self);
	run_from(folder, "", argv);
	/* `make install` may be given another PREFIX than the build was. */
	run_from(folder, "/../libexec/reprieve", argv);
	run_from(LIBEXECDIR, "/reprieve", argv);
	warnx("the localizer is not installed; its package is " PROGRAM);
	return EXIT_FAILURE;
}
