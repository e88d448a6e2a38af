/* SPDX-License-Identifier: GPL-2.0-only */
/* What the frames would make of a value that is returned into one of them, by their code alone. */
#ifndef STRATEGY_FATE_H
#define STRATEGY_FATE_H

#include "code/flow.h"
#include "strategy/candidate.h"

/* Within the frame's own function. */
struct flow fate_in_frame(struct context *context, unsigned int frame, struct value value);
/* The small constants that @frame's callee can return. */
struct results fate_own_values(struct context *context, unsigned int frame);
bool fate_is_unused(struct context *context, unsigned int frame);
/* All of struct fate but @own and @announced. */
struct fate fate_of(struct context *context, unsigned int frame, int32_t value);

#endif
