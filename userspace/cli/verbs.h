/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The verbs of `reprieve`, one file each. A verb gets its own name as argv[0], handles its own
 * --help, and returns the exit status. warnx() and its kin prefix messages with "reprieve: ".
 */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

enum {
	EXIT_USAGE = 2
};

int verb_run(int argc, char **argv);
int verb_detach(int argc, char **argv);
int verb_localize(int argc, char **argv);

#endif
