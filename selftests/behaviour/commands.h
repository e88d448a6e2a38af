/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A victim reads commands, one a line, and prompts for the next. It is a table of commands and one
 * of two main loops: in returns.c a command fails by its result, and in raises.c by a longjmp().
 */
#ifndef BEHAVIOUR_COMMANDS_H
#define BEHAVIOUR_COMMANDS_H

struct command {
	const char *name;
	/* Sets *@answer to what is printed. Returns -1 for a bad argument. */
	int (*run)(long argument, long *answer);
};

#define COMMAND(name) static int do_##name(long argument, long *answer)
#define ENTRY(name)              \
	{                        \
#name, do_##name \
	}

/* Each up to an entry with no name. A victim may add the second to another's first. */
extern const struct command commands[], more_commands[] __attribute__((weak));

/* Called by the main loop whenever a command has failed. */
void after_failure(void);

/* Returns NULL if @line, which it changes, names no command. */
const struct command *command_parse(char *line, long *argument);

/* Prints the prompt, and reads a line. Returns NULL at the end of the input. */
char *command_read(void);

#endif
