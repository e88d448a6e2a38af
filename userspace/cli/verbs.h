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

int verb_list(int argc, char **argv);
int verb_info(int argc, char **argv);
int verb_debug(int argc, char **argv);
int verb_export(int argc, char **argv);
int verb_status(int argc, char **argv);
int verb_enable(int argc, char **argv);
int verb_observe(int argc, char **argv);
int verb_disable(int argc, char **argv);
int verb_revert(int argc, char **argv);
int verb_check(int argc, char **argv);
int verb_reload(int argc, char **argv);
int verb_off(int argc, char **argv);
int verb_on(int argc, char **argv);
int verb_doctor(int argc, char **argv);
int verb_run(int argc, char **argv);
int verb_detach(int argc, char **argv);
int verb_localize(int argc, char **argv);

#endif
