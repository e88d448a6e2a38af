/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything about one fault that strategies and trials work from. */
#ifndef CONTEXT_CONTEXT_H
#define CONTEXT_CONTEXT_H

#include "base/terms.h"
#include "context/holdings.h"
#include "context/stack.h"
#include "process/descriptors.h"

/* Every message that a recovery raises begins so, and a trial looks for it in the output. */
#define MESSAGE_MARK "reprieve: "

enum {
	CLEANUPS_MAX = 3
};

struct context {
	struct incident *incident;
	struct program program;
	struct descriptors descriptors;

	/* The incident's, unless it is a handler giving up: then the fault that it handled. */
	int signo, code;
	uint64_t address;
	struct thread thread;

	bool lost_handler; /* the incident's repairer removed itself over this fault */
	struct stack stack;
	enum fault fault;
	unsigned int first; /* the innermost frame that is not of the C or C++ runtime */
	unsigned int recursion; /* after a stack overflow, the outermost frame of the recursion */
	unsigned int turns; /* and about how often it came round */
	/* Frames whose call of the runtime must end before any way out, or 0. */
	unsigned int finishes; /* it needs only more stack */
	unsigned int fails; /* it would recurse for ever, so its own callee is made to fail */
	unsigned int lender; /* a runtime's frame that calls back with a lock held, or 0 */
	struct {
		uint64_t buffer;
		bool runs; /* or it is only to be popped */
	} cleanups[CLEANUPS_MAX]; /* as libc_find_cleanups() describes */
	unsigned int cleanup_count;
	char message[64]; /* from a fixed vocabulary, so that it is safe as a format or as code */

	struct holdings holdings;
	struct lead_scan *leads; /* what the strategies have found in the code */
	struct table scanned; /* and the functions that they have looked at */
	struct thread *siblings; /* once context_siblings() has been called */
	int sibling_count;
};

int context_init(struct context *context, struct incident *incident);
void context_deinit(struct context *context);

/* Sets @thread to what the innermost signal handler on the stack interrupted, if there is one. */
bool context_interrupted(struct context *context, struct thread *thread);

/* Makes @fault, which @thread meets, the subject. Nothing may have been made of the last one. */
void context_move(struct context *context, const struct thread *thread, const siginfo_t *fault);

int context_siblings(struct context *context);
/* Equal for repeats of one crash, wherever the files are loaded. */
uint64_t context_site(struct context *context);

static inline const struct frame *context_frame(const struct context *context, unsigned int index)
{
	return &context->stack.frames[index];
}

/* The context's own pc differs from the incident's once a null call or jump has been undone. */
static inline bool context_faulted_at(const struct context *context, uint64_t pc)
{
	return pc == regs_pc(&context->thread.regs) ||
	       pc == regs_pc(&context->incident->thread.regs);
}

/* Whether the signal came from a call, such as abort(), that its callers do not expect back. */
static inline bool context_is_raised(const struct context *context)
{
	return context->code <= 0;
}

/* Whether the stack ran out in the C library's own recursion, whose call can never finish. */
static inline bool context_runtime_recurses(const struct context *context)
{
	return context->recursion && context->recursion < context->first;
}

/* Whether a frame belongs to the C or C++ runtime, or to an allocator. */
static inline bool context_in_runtime(struct context *context, unsigned int index)
{
	return program_role(&context->program, frame_site(context_frame(context, index))) !=
	       MODULE_PROGRAM;
}

#endif
