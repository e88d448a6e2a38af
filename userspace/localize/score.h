/* SPDX-License-Identifier: GPL-2.0-only */
/* How closely each fact follows the bug. */
#ifndef LOCALIZE_SCORE_H
#define LOCALIZE_SCORE_H

#include "localize/facts.h"

/* Sets each fact's score, from 0 to 1. There must be a passing sample. */
void score_facts(const struct facts *facts);

#endif
