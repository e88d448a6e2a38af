/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a command on many tests, on every core, and survives those that crash or hang. */
#ifndef LOCALIZE_RUNNER_H
#define LOCALIZE_RUNNER_H

#include <glib.h>
#include <stdbool.h>

enum ending {
	ENDING_NONE,
	ENDING_EXIT,
	ENDING_SIGNAL,
	ENDING_HANG
};

struct run {
	const char *test; /* the last argument, if any */
	enum ending ending; /* ENDING_NONE if the budget ran out first */
	int code; /* the exit status or the signal */
	GBytes *output;
	GBytes *errors; /* all that its process wrote there, if it was the last in it */
	double cpu; /* likewise */
};

struct plan {
	const char *title;
	char **command;
	char **environment;
	/* The command takes many tests, and after each writes "STATUS OUTPUT-SIZE" to descriptor 3. */
	bool batched;
	bool paired; /* each process gets two neighbours of the list, rather than a share of it */
	unsigned int jobs;
	/* In CPU seconds, so that a loaded machine gives the same labels. */
	double first_limit, next_limit;
	double wall_limit; /* for a test that sleeps */
	double *budget; /* CPU seconds, which are drawn from it; NULL for no limit */
};

void runner_run(const struct plan *plan, struct run **runs, unsigned int count);

/* Whether a user could not tell the two apart by standard output and exit status. */
bool runs_agree(const struct run *a, const struct run *b);
/* Such as: prints "false" and exits with 1 */
char *run_describe(const struct run *run);
/* The start of what it wrote to standard error. */
char *run_complaint(const struct run *run);

#endif
