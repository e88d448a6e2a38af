/* SPDX-License-Identifier: GPL-2.0-only */
/* The line of input that the program was carrying out. It is only ever typed into a trial. */
#ifndef CONTEXT_COMMAND_H
#define CONTEXT_COMMAND_H

#include "context/context.h"

enum {
	COMMAND_SIZE = 400
};

/*
 * Looks where stdio or readline keeps it, and else at @line_buffer, unless that is 0. Returns
 * whether @command now holds a whole line that is not blank, with its end.
 */
bool command_find(struct context *context, uint64_t line_buffer, char command[COMMAND_SIZE]);

#endif
