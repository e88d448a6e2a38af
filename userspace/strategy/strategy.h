/* SPDX-License-Identifier: GPL-2.0-only */
/* Each strategy adds its candidates to a list, the most promising first. */
#ifndef STRATEGY_STRATEGY_H
#define STRATEGY_STRATEGY_H

#include "code/flow.h"
#include "strategy/candidate.h"

typedef void strategy_fn(struct context *context, struct candidates *list);

/* The ways that the profiles of the runtimes on the stack describe. */
strategy_fn strategy_profiles;
/* The same, returning into frames further out, which take longer to find. */
strategy_fn strategy_deeper_profiles;
/* Those by which a line editor gives up its line. */
strategy_fn strategy_line_restarts;
/* SBET, and FTET into C++ handlers: what the stack's own functions raise and throw. */
strategy_fn strategy_near_raisers;
/* The same, from the functions that those call. */
strategy_fn strategy_far_raisers;
/* The same, from the code around them. */
strategy_fn strategy_distant_raisers;
/* Functions that take a sentence or a code and can return, but may not when they are really called. */
strategy_fn strategy_doubtful_raisers;
/* FTET into live jmp_bufs. */
strategy_fn strategy_jumps;

/* Whether a return into @frame would discard a live jmp_buf, to which some pointer must lead. */
bool strategy_skips_handler(struct context *context, unsigned int frame);
/* Early returns into one frame, the failure values first. */
void strategy_returns(struct context *context, unsigned int frame, struct candidates *list);
/* Adds a return of @value into @frame, whatever the code says of it. */
struct candidate *strategy_return(struct context *context, unsigned int frame, int32_t value,
				  struct candidates *list);
/* Whether @frame's callee is a function that can be returned from. */
bool strategy_can_return(struct context *context, unsigned int frame);
/* Ways into the next round of @frame's loop. @waiter is that frame, as it waits in a probe. */
void strategy_rounds(struct context *context, unsigned int frame, const struct regs *waiter,
		     struct candidates *list);
/* Plans that only call a function by which the program reports errors, to go before a return. */
strategy_fn strategy_reporters;
/* Returns into @frame of what a reporter returns, as its callee makes them. @list is empty. */
void strategy_forwards(struct context *context, unsigned int frame, struct candidates *list);
/* The constants that @frame's callee returns straight after it has reported something. */
struct results strategy_announced(struct context *context, unsigned int frame);

/* The one raiser in which @raiser ends, once it has cleaned up; or 0. */
uint64_t strategy_wrapped_raiser(struct context *context, uint64_t raiser);
bool strategy_can_raise(struct context *context);
/* The frame from which a raiser must seem to be called, for a C++ throw to get through. */
unsigned int strategy_raise_frame(struct context *context);
/* Why a profile forbids any recovery here, or NULL. */
const char *strategy_refusal(struct context *context);

#endif
