// SPDX-License-Identifier: GPL-2.0-only
#include "localize/workspace.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "localize/terminal.h"

static char *temporary;

sigset_t workspace_signals(void)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	/* A blocked signal is queued even if it is ignored, as nohup has SIGHUP be. */
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, endings[i]);
	return set;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	remove(path);
	return 0;
}

static void workspace_close(void)
{
	sigset_t signals = workspace_signals();

	if (temporary)
		nftw(temporary, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

static void make_empty(const char *path)
{
	g_autoptr(GDir) folder =
		g_mkdir_with_parents(path, 0777) ? NULL : g_dir_open(path, 0, NULL);

	if (!folder)
		die("cannot make %s: %s", path, strerror(errno));
	if (g_dir_read_name(folder))
		die("%s is not empty; give --keep a new folder", path);
}

const char *workspace_open(const char *keep)
{
	sigset_t signals = workspace_signals();
	GError *error = NULL;

	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	atexit(workspace_close);
	if (keep)
		make_empty(keep);
	else
		temporary = g_dir_make_tmp("reprieve-localize-XXXXXX", &error);
	if (error)
		die("cannot make a temporary folder: %s", error->message);
	return realpath(keep ?: temporary, NULL);
}
