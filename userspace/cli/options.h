/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that the verbs share, so that each means the same everywhere. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Every verb takes --json and --help. */
enum takes {
	TAKES_FILTERS = 1 << 0,
	TAKES_LAST = 1 << 1,
	TAKES_RUNTIME = 1 << 2,
	TAKES_ALL = 1 << 3,
};

struct usage {
	const char *operands, *about;
	unsigned int takes;
	int least, most; /* operands */
};

struct options {
	bool json, runtime, all;
	const char *unit, *program;
	unsigned int pid, last;
	uint64_t since_us, until_us;
	char **operands; /* up to a NULL */
};

/* Exits after --help, or with a message on a mistake. */
struct options options_parse(int argc, char **argv, const struct usage *usage);

#endif
