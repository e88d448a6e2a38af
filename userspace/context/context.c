// SPDX-License-Identifier: GPL-2.0-only
#include "context/context.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "code/code.h"

enum {
	SITE_FRAMES = 8,
	MAX_SIGFRAME = 8192,
};

static void unwind(struct context *context)
{
	stack_unwind(&context->stack, &context->program, &context->thread.regs);
	context->first = 0;
	while (context->first + 1 < context->stack.count &&
	       context_in_runtime(context, context->first))
		context->first++;
}

/* A handler that was trusted to repair faults has given up on one, which lies under its frame. */
static void unwrap(struct context *context)
{
	unsigned char frame[MAX_SIGFRAME];
	struct thread thread = context->thread;
	siginfo_t fault;

	if (!program_read(&context->program, context->stack.signal_frame, frame,
			  arch.sigframe_size))
		return;
	arch.sigframe_parse(frame, &thread.regs, &thread.blocked, &fault);
	if (!fault.si_signo)
		return;
	context->signo = fault.si_signo;
	context->code = fault.si_code;
	context->address = (uint64_t)fault.si_addr;
	context->thread = thread;
	unwind(context);
}

/* A call through a null pointer has done nothing but push its return address, so it is undone. */
static void undo_null_call(struct context *context)
{
	struct regs *regs = &context->thread.regs;
	const struct insn *call =
		code_call_before(&context->program, program_word(&context->program, regs_sp(regs)));

	if (!call)
		return;
	arch.set(regs, arch.pc, call->at);
	arch.set(regs, arch.sp, regs_sp(regs) + sizeof(uint64_t));
}

int context_init(struct context *context, struct incident *incident)
{
	int err;

	context->incident = incident;
	context->signo = incident->signo;
	context->code = incident->code;
	context->address = incident->address;
	context->thread = incident->thread;
	context->fault = FAULT_WILD;
	context->turns = context->recursion = context->first = context->stack.count =
		context->stack.depth = 0;
	context->message[0] = '\0';
	context->holdings = (struct holdings){ 0 };
	context->leads = NULL;
	context->scanned = (struct table){ 0 };
	context->siblings = NULL;
	context->sibling_count = -1;
	descriptors_init(&context->descriptors, incident);
	err = program_init(&context->program, incident);
	if (err)
		return err;
	if (!regs_pc(&context->thread.regs))
		undo_null_call(context);
	unwind(context);
	if (incident->trusted && context->stack.signal_frames)
		unwrap(context);
	return 0;
}

void context_deinit(struct context *context)
{
	free(context->siblings);
	table_deinit(&context->scanned);
	descriptors_deinit(&context->descriptors);
	program_deinit(&context->program);
}

int context_siblings(struct context *context)
{
	struct incident *in = context->incident;

	if (context->sibling_count < 0) {
		int count = in->ops->siblings(in, &context->siblings);

		context->sibling_count = MAX(count, 0);
	}
	return context->sibling_count;
}

/* Where in a recursion the stack runs out is chance, so that site is where the recursion began. */
uint64_t context_site(struct context *context)
{
	unsigned int from = context->recursion ? context->recursion + 1 : context->first;
	uint64_t site = hash_mix(1, context->fault);

	for (unsigned int i = from; i < MIN(from + SITE_FRAMES, context->stack.count); i++) {
		uint64_t pc = frame_site(context_frame(context, i));
		const struct module *module = program_module(&context->program, pc);

		if (!module)
			continue;
		site = hash_mix(site, pc - module->bias);
		for (const char *c = module->binary->build_id; *c; c++)
			site = hash_mix(site, *c);
	}
	return site;
}
