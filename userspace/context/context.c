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

static bool leads_to_null(struct context *context, const struct operand *target)
{
	const struct regs *regs = &context->thread.regs;
	uint64_t word = target->reg == NO_REGISTER ? 0 : arch.get(regs, target->reg);

	if (target->kind != OPERAND_MEMORY)
		return target->kind == OPERAND_REGISTER && !word;
	if (target->index != NO_REGISTER)
		word += arch.get(regs, target->index) * target->scale;
	return program_read(&context->program, word + target->value, &word, sizeof(word)) && !word;
}

/* If one jump in the function that @last returns into leads to 0, that was it. */
static bool undo_null_jump(struct context *context, uint64_t last)
{
	struct program *program = &context->program;
	uint64_t found = 0;
	struct function function;
	struct insn insn;

	if (!code_call_before(program, last) || !program_function(program, last - 1, &function))
		return false;
	for (uint64_t at = function.start; at < function.end && code_decode(program, at, &insn);
	     at = insn.next) {
		if (insn.op != OP_JUMP || !leads_to_null(context, &insn.to))
			continue;
		if (found)
			return false;
		found = at;
	}
	arch.set(&context->thread.regs, arch.pc, found);
	return found;
}

/*
 * A call through a null pointer has done nothing but leave its return address, so it is undone.
 * A jump through a null entry of a table leaves no trace. But its function's last call has left a
 * return address just under the stack, or in the link register.
 */
static void undo_null_transfer(struct context *context)
{
	struct program *program = &context->program;
	struct regs *regs = &context->thread.regs;
	bool linked = arch.link != NO_REGISTER;
	uint64_t next = linked ? arch.get(regs, arch.link) : program_word(program, regs_sp(regs));
	const struct insn *call = code_call_before(program, next);

	if (!call) {
		undo_null_jump(context, program_word(program, regs_sp(regs) - sizeof(next)));
	} else if (!linked || leads_to_null(context, &call->to) || !undo_null_jump(context, next)) {
		arch.set(regs, arch.pc, call->at);
		arch.set(regs, arch.sp, regs_sp(regs) + call_push_size());
	}
}

static void unwind(struct context *context)
{
	if (!regs_pc(&context->thread.regs))
		undo_null_transfer(context);
	stack_unwind(&context->stack, &context->program, &context->thread.regs);
	context->first = 0;
	while (context->first + 1 < context->stack.count &&
	       context_in_runtime(context, context->first))
		context->first++;
}

bool context_interrupted(struct context *context, struct thread *thread)
{
	unsigned char frame[MAX_SIGFRAME];

	if (!context->stack.signal_frames ||
	    !program_read(&context->program, context->stack.signal_frame, frame,
			  arch.sigframe_size))
		return false;
	*thread = context->thread;
	arch.sigframe_parse(frame, &thread->regs, &thread->blocked);
	return true;
}

void context_move(struct context *context, const struct thread *thread, const siginfo_t *fault)
{
	context->signo = fault->si_signo;
	context->code = fault->si_code;
	context->address = (uint64_t)fault->si_addr;
	context->thread = *thread;
	unwind(context);
}

int context_init(struct context *context, struct incident *incident)
{
	int err;

	context->incident = incident;
	context->signo = incident->signo;
	context->code = incident->code;
	context->address = incident->address;
	context->thread = incident->thread;
	context->lost_handler = false;
	context->fault = FAULT_WILD;
	context->turns = context->recursion = context->first = context->stack.count =
		context->stack.depth = 0;
	context->finishes = context->fails = context->lender = context->cleanup_count = 0;
	context->message[0] = '\0';
	context->holdings = (struct holdings){ 0 };
	context->leads = NULL;
	context->scanned = (struct table){ 0 };
	context->siblings = NULL;
	context->sibling_count = -1;
	descriptors_init(&context->descriptors, incident);
	err = program_init(&context->program, incident);
	if (!err)
		unwind(context);
	return err;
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
