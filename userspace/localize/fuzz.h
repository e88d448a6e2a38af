/* SPDX-License-Identifier: GPL-2.0-only */
/* The directed search for variants on either side of the bug. */
#ifndef LOCALIZE_FUZZ_H
#define LOCALIZE_FUZZ_H

#include "localize/engine.h"

/* Adds up to @most labelled variants of the test, within @budget CPU seconds. */
void fuzz(const struct engine *engine, struct variants *variants, guint32 seed, unsigned int most,
	  double budget);

#endif
