/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that a function makes, each with what its site passes. */
#ifndef CODE_SITES_H
#define CODE_SITES_H

#include "code/state.h"

struct site {
	const struct insn *insn; /* it lasts no longer than the site */
	uint64_t target; /* 0 if it is computed */
	struct value args[ARCH_ARGUMENTS];
	unsigned int written; /* a mask: the arguments that were set since the last call */
	bool final; /* the callee does not return */
	bool after_call; /* the last site came before this one, in the same block */
	/* A constant that was stored at the start of the last call's result, if any. */
	struct value stored;
};

struct site_scan {
	struct program *program;
	/* The registers of a live frame of the function, or NULL. Compilers keep the long-lived
	 * pointers, such as an interpreter's state, in one register throughout. */
	const uint64_t *live;
	struct value first_argument; /* what the function was called with, if that is known */
	struct table *scanned; /* functions to leave out; each is added as it is scanned */
	unsigned int *budget; /* of instructions */
	void (*found)(void *data, const struct site *site);
	void *data;
	bool exchanges; /* an atomic exchange is a site too, with its address for an argument */
};

/* Scans the function that holds @address, and its cold parts. */
void sites_scan(const struct site_scan *scan, uint64_t address);

/* Whether it, or the function that it is a cold part of, calls one of @names, which ends with NULL. */
bool sites_call(struct program *program, uint64_t address, const char *const *names);

#endif
