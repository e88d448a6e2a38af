/* SPDX-License-Identifier: GPL-2.0-only */
/* How a probe gets past a fault. It makes values up, so no such trial is ever applied. */
#ifndef TRIAL_OBLIVION_H
#define TRIAL_OBLIVION_H

#include "trial/instance.h"

/* Goes on as if the instruction had given 0. Returns false if it cannot. */
bool oblivion_skip(struct instance *instance);
/* Gives the instruction an empty object in place of its null pointer, or else skips it. */
bool oblivion_lend(struct instance *instance);

#endif
