/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A scanner made by flex ends its last token with a NUL in its buffer, and holds the character that
 * belongs there in a variable. What it has read ahead can be hidden only together with that.
 */
#ifndef CONTEXT_SCANNER_H
#define CONTEXT_SCANNER_H

#include "context/context.h"

/* The lines that a program has read and not begun. */
struct own_input {
	uint64_t address, size;
	bool scanned; /* by flex, which needs no line ends between blanks */
	uint64_t initial; /* where their first character is kept, if not with them; or 0 */
};

/* Narrows a buffer that the program reads into down to those, if it is such a scanner's. */
struct own_input scanner_narrow(struct context *context, struct own_input buffer);

#endif
