// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each step of a plan returns into the signal trampoline, above which lies a signal
 * frame with the registers of the next. So a patch needs no code of its own:
 *
 *     text, floating-point controls
 *     frame: the registers after the last step        <- an unwinder passes through this one
 *     trampoline                                      <- the last step's return address
 *     ...
 *     frame: the registers of the second step
 *     [store gadget, address]... trampoline           <- the first step's stack pointer
 *
 * Where there is a link register, the lowest word of each step is in that register.
 */
#include "strategy/plan.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "context/libc.h"
#include "strategy/loan.h"

enum {
	MAX_RELEASES = 8,
	MAX_STEPS = PLAN_MAX_STEPS + MAX_RELEASES + 2,
	CHAIN_SIZE = PATCH_MAX_BYTES - 64,
	WORD = sizeof(uint64_t),
	CALL_ALIGN = 16,
	FPREGS_ALIGN = 64,
	SCRATCH_SIZE = 256,
	MAX_POPS = 512, /* bytes that a gadget takes from the stack, and more than any red zone */
};

/* It is built downwards from @top, the last step first. */
struct chain {
	struct context *context;
	uint64_t blocked;
	uint64_t top, at;
	unsigned char bytes[CHAIN_SIZE];
	bool failed;
	uint64_t link; /* where the step that is entered next must return to */
	uint64_t text, string, action, scratch, fpregs;
	struct step steps[MAX_STEPS];
	uint64_t frames[MAX_STEPS]; /* of each step's registers */
	unsigned int count, first_planned;
};

static uint64_t push(struct chain *chain, const void *bytes, size_t size)
{
	chain->failed |= chain->top - chain->at + size > CHAIN_SIZE;
	if (chain->failed)
		return 0;
	chain->at -= size;
	memcpy(chain->bytes + CHAIN_SIZE - (chain->top - chain->at), bytes, size);
	return chain->at;
}

static void align(struct chain *chain, size_t size, size_t alignment)
{
	static const char zeroes[FPREGS_ALIGN];

	push(chain, zeroes, (chain->at - size) % alignment);
}

static struct gadget gadget(struct chain *chain, enum gadget_kind kind)
{
	struct gadget found = program_gadget(&chain->context->program, kind);

	chain->failed |= !found.address || found.pops > MAX_POPS;
	return found;
}

/* Pushes what a gadget pops, so that it returns to the link, and makes the gadget the link. */
static void push_gadget(struct chain *chain, enum gadget_kind kind, uint64_t popped_register)
{
	struct gadget found = gadget(chain, kind);
	uint64_t words[MAX_POPS / WORD] = { 0, chain->link };

	if (chain->failed)
		return;
	words[found.register_at / WORD] = popped_register;
	push(chain, words, found.pops);
	chain->link = found.address;
}

static uint64_t push_action(struct chain *chain, const struct signal_action *kernels)
{
	struct sigaction action = { .sa_handler = (sighandler_t)kernels->handler,
				    .sa_flags = kernels->flags };

	memcpy(&action.sa_mask, &kernels->mask, sizeof(kernels->mask));
	return push(chain, &action, sizeof(action));
}

static void push_data(struct chain *chain, const struct plan *plan)
{
	const char *text = *plan->text ? plan->text : chain->context->message;
	struct thread thread = chain->context->thread;
	size_t length = strlen(text);

	chain->text = push(chain, text, length + 1);
	align(chain, 0, WORD);
	/* libstdc++'s string is its data, its length, and its capacity in 16 bytes. */
	chain->string = push(chain, (uint64_t[]){ chain->text, length, length, 0 }, 4 * WORD);
	align(chain, SCRATCH_SIZE, CALL_ALIGN);
	chain->scratch = push(chain, (char[SCRATCH_SIZE]){ 0 }, SCRATCH_SIZE);
	if (chain->context->lost_handler)
		chain->action = push_action(chain, &chain->context->incident->repairer.action);
	if (arch.fpregs_controls(thread.fpregs)) {
		align(chain, arch.fpregs_size, FPREGS_ALIGN);
		chain->fpregs = push(chain, thread.fpregs, arch.fpregs_size);
	}
}

/* Leaves a link that leads to @regs. Returns the frame's address. */
static uint64_t push_frame(struct chain *chain, const struct regs *regs)
{
	unsigned char frame[CHAIN_SIZE / 2];
	uint64_t address;

	arch.sigframe_build(frame, regs, chain->blocked, chain->fpregs);
	align(chain, arch.sigframe_size, CALL_ALIGN);
	address = push(chain, frame, arch.sigframe_size);
	chain->link = gadget(chain, GADGET_SIGRETURN).address;
	return address;
}

static int register_of(const struct step *step, int argument)
{
	if (step->kind == STEP_STORE)
		return argument ? arch.result : arch.store_register;
	return arch.arguments[argument];
}

/* In a frame, of a word whose address is stored into. What the store adds to that is taken off. */
static uint64_t offset_of_argument(struct chain *chain, const struct step *step, int argument)
{
	return arch.sigframe_offset(register_of(step, argument)) -
	       gadget(chain, GADGET_STORE).displacement;
}

/* Has the result of step @index stored into the frames of the later steps that take it. */
static void push_stores(struct chain *chain, unsigned int index, struct regs *regs)
{
	uint64_t address = 0;

	for (unsigned int later = index + 1; later < chain->count; later++) {
		const struct step *step = &chain->steps[later];

		for (int i = 0; i < ARCH_ARGUMENTS; i++) {
			if (step->args[i].kind != ARGUMENT_RESULT ||
			    step->args[i].number + chain->first_planned != index)
				continue;
			push_gadget(chain, GADGET_STORE, address);
			address = chain->frames[later] + offset_of_argument(chain, step, i);
		}
	}
	if (address)
		arch.set(regs, arch.store_register, address);
}

static void enter_step(struct chain *chain, unsigned int index, struct regs *regs)
{
	const struct step *step = &chain->steps[index];
	uint64_t pc = step->function;

	*regs = chain->context->thread.regs;
	arch.settle(regs);
	arch.set(regs, arch.syscall_register, step->kind == STEP_SYSCALL ? step->function : 0);
	push_stores(chain, index, regs);
	for (int i = 0; i < (step->kind == STEP_STORE ? 2 : ARCH_ARGUMENTS); i++) {
		const struct argument *argument = &step->args[i];
		uint64_t values[] = { argument->number, chain->text,	chain->string,
				      chain->action,	chain->scratch, 0 };

		arch.set(regs, register_of(step, i), values[argument->kind]);
	}
	if (step->kind == STEP_STORE) {
		push_gadget(chain, GADGET_STORE, 0);
		pc = gadget(chain, GADGET_STORE).displacement ? 0 : chain->link;
	} else if (arch.link == NO_REGISTER) {
		push(chain, &chain->link, WORD);
	} else {
		arch.set(regs, arch.link, chain->link);
	}
	if (step->kind == STEP_SYSCALL)
		pc = gadget(chain, GADGET_SYSCALL).address;
	chain->failed |= !pc;
	arch.set(regs, arch.pc, pc);
	arch.set(regs, arch.sp, chain->at);
}

static void add_step(struct chain *chain, enum step_kind kind, uint64_t function, uint64_t a,
		     uint64_t b, uint64_t c)
{
	chain->failed |= chain->count == MAX_STEPS - PLAN_MAX_STEPS;
	if (!chain->failed)
		chain->steps[chain->count++] = (struct step){
			kind, function, { { .number = a }, { .number = b }, { .number = c } }
		};
}

/* What the program had set in motion on its way to die. */
static void undo_dying(struct chain *chain)
{
	struct context *context = chain->context;

	if (context->lost_handler) {
		add_step(chain, STEP_CALL, program_libc_symbol(&context->program, "sigaction"),
			 context->signo, 0, 0);
		chain->steps[chain->count - 1].args[1].kind = ARGUMENT_ACTION;
	}
	/* By the C++ ABI, the exception counts as caught from the call of terminate() on. */
	if (context->fault == FAULT_THROW)
		add_step(chain, STEP_CALL, program_symbol(&context->program, "__cxa_end_catch"), 0,
			 0, 0);
}

/* These are what a cancelled thread runs, and they unlock a stream. A finished call pops its own. */
static void run_cleanups(struct chain *chain)
{
	struct context *context = chain->context;

	for (unsigned int i = 0; !context->finishes && i < context->cleanup_count; i++)
		add_step(chain, STEP_CALL,
			 program_libc_symbol(&context->program, "_pthread_cleanup_pop"),
			 context->cleanups[i].buffer, context->cleanups[i].runs, 0);
}

static void pass_message(struct chain *chain, const char *function)
{
	add_step(chain, STEP_CALL, program_libc_symbol(&chain->context->program, function), 0, 0,
		 0);
	chain->steps[chain->count - 1].args->kind = ARGUMENT_TEXT;
}

static void end_answer(struct chain *chain)
{
	struct program *program = &chain->context->program;

	add_step(chain, STEP_CALL, program_libc_symbol(program, "putchar"), '\n', 0, 0);
	pass_message(chain, "puts");
	add_step(chain, STEP_CALL, program_libc_symbol(program, "fflush"),
		 libc_stream(chain->context, STDOUT_FILENO, &(FILE){ 0 }), 0, 0);
}

static void list_steps(struct chain *chain, const struct plan *plan, const struct loan *loan)
{
	struct context *context = chain->context;

	if (loan->guard.size)
		add_step(chain, STEP_SYSCALL, SYS_mprotect, loan->guard.address, loan->guard.size,
			 0);
	undo_dying(chain);
	run_cleanups(chain);
	if (plan->hangs_up)
		add_step(chain, STEP_SYSCALL,
			 plan->client == STDOUT_FILENO ? SYS_close : SYS_shutdown, plan->client,
			 SHUT_RDWR, 0);
	for (unsigned int i = 0; i < context->holdings.count; i++) {
		const struct holding *holding = &context->holdings.all[i];

		if (plan->releases & 1UL << i && holding->release)
			add_step(chain, STEP_CALL,
				 program_libc_symbol(&context->program, holding->release) ?:
					 program_symbol(&context->program, holding->release),
				 holding->lock, 0, 0);
	}
	if (plan->closes)
		add_step(chain, STEP_SYSCALL, SYS_close_range, plan->closes->low,
			 plan->closes->high, 0);
	if (plan->clears_input)
		add_step(chain, STEP_SYSCALL, SYS_ioctl, plan->terminal, TCFLSH, TCIFLUSH);
	if (plan->clears_output)
		add_step(chain, STEP_CALL, program_libc_symbol(&context->program, "__fpurge"),
			 libc_open_line(context), 0, 0);
	if (plan->tells == STDOUT_FILENO)
		end_answer(chain);
	else if (plan->tells)
		pass_message(chain, "warnx");
	chain->first_planned = chain->count;
	for (unsigned int i = 0; i < plan->step_count; i++)
		chain->steps[chain->count++] = plan->steps[i];
}

static struct regs final_regs(struct context *context, const struct plan *plan)
{
	const struct frame *frame = context_frame(context, plan->frame);
	struct regs regs = context->thread.regs;

	if (plan->next_round)
		return *plan->next_round;
	arch.settle(&regs);
	frame_restore(frame, &regs);
	if (plan->raises) {
		/* An unwinder takes a signal frame's pc as it stands, so it must be in the call. */
		arch.set(&regs, arch.pc, frame_site(frame));
		return regs;
	}
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (arch.other_results & 1UL << i)
			arch.set(&regs, i, 0);
	arch.set(&regs, arch.result, plan->value);
	return regs;
}

static void add_write(struct patch *patch, uint64_t address, const void *bytes, size_t size)
{
	unsigned char *end = patch->bytes;

	for (unsigned int i = 0; i < patch->write_count; i++)
		end += patch->writes[i].size;
	patch->writes[patch->write_count++] = (struct patch_write){ address, size };
	memcpy(end, bytes, size);
}

/*
 * The runtime may hold a lock that records no owner, so the call that @caller made is let finish,
 * from @inner on. It then returns to a pivot, with a frame pointer that leads to the chain.
 */
static void finish_call(struct chain *chain, struct patch *patch, const struct frame *caller,
			const struct frame *inner, struct regs regs)
{
	uint64_t entry;

	push_frame(chain, &patch->regs);
	push_gadget(chain, GADGET_PIVOT, 0);
	entry = chain->at;
	patch->regs = regs;
	if (caller->pc_slot)
		add_write(patch, caller->pc_slot, &chain->link, WORD);
	else
		arch.set(&patch->regs, return_column(), chain->link);
	if (caller->fp_slot != inner->fp_slot)
		add_write(patch, caller->fp_slot, &entry, WORD);
	else
		arch.set(&patch->regs, arch.fp, entry);
}

static void finish_runtime_calls(struct chain *chain, struct patch *patch)
{
	struct context *context = chain->context;
	const struct frame *frames = context->stack.frames;

	if (context->fails) {
		struct plan failure = { .frame = context->fails - 1, .value = 1 };

		finish_call(chain, patch, frames + context->fails, frames + failure.frame,
			    final_regs(context, &failure));
	}
	if (context->finishes)
		finish_call(chain, patch, frames + context->finishes, frames, context->thread.regs);
}

/*
 * A signal frame would lose the last step's result. So that step has the frame's own registers,
 * but for a frame pointer through which a pivot returns to the frame.
 */
static void enter_last_forwarding(struct chain *chain, const struct plan *plan, struct patch *patch)
{
	const struct frame *frame = context_frame(chain->context, plan->frame);
	struct gadget pivot = gadget(chain, GADGET_PIVOT);
	uint64_t link = frame_sp(frame) - pivot.pops;

	add_write(patch, link, (uint64_t[]){ frame->regs[arch.fp], frame_pc(frame) }, 2 * WORD);
	align(chain, 0, CALL_ALIGN);
	chain->link = pivot.address;
	enter_step(chain, chain->count - 1, &patch->regs);
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (arch.callee_saved & 1UL << i)
			arch.set(&patch->regs, i, i == arch.fp ? link : frame->regs[i]);
}

/* Whether the patch's registers need a signal frame, as they change more than the general ones. */
static bool changes_vectors(const struct context *context, const struct regs *regs)
{
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (arch.vectors & 1UL << i &&
		    arch.get(regs, i) != arch.get(&context->incident->thread.regs, i))
			return true;
	return false;
}

static void enter_by_frame(struct chain *chain, struct regs *regs)
{
	push_frame(chain, regs);
	arch.set(regs, arch.pc, chain->link);
	arch.set(regs, arch.sp, chain->at);
}

static void write_globals(struct context *context, const struct plan *plan, struct patch *patch)
{
	uint64_t errno_address = plan->raises ? 0 : libc_errno_address(context);

	/* A stale EINTR or EAGAIN would have the caller try again. */
	if (program_is_data(&context->program, errno_address))
		add_write(patch, errno_address, &fault_errnos[context->fault], sizeof(int));
	if (plan->skips_line) {
		struct read_ahead ahead = libc_read_ahead(context);

		add_write(patch, ahead.next_slot, &(uint64_t){ ahead.line_end - 1 }, WORD);
	}
}

/* All threads are held while a patch is written, so none can begin to wait for a lock meanwhile. */
static bool write_mends(struct context *context, const struct plan *plan, struct patch *patch)
{
	int room = PLAN_MAX_MENDS - plan->mend_count - !!plan->closes;

	if (room < 0)
		return false;
	if (plan->closes)
		add_write(patch, plan->closes->list, &plan->closes->next_stream, WORD);
	for (unsigned int i = 0; i < plan->mend_count; i++)
		add_write(patch, plan->mends[i].address, &plan->mends[i].value, WORD);
	for (unsigned int i = 0; i < context->holdings.count; i++) {
		const struct holding *holding = &context->holdings.all[i];

		if (!(plan->releases & 1UL << i) || holding->release)
			continue;
		if (!room--)
			return false;
		add_write(patch, holding->word, &(int){ 0 }, sizeof(int));
	}
	return !patch->write_count || !context->finishes || !context->fails;
}

bool plan_lower(struct context *context, const struct plan *plan, struct patch *patch,
		unsigned int *frames)
{
	unsigned int finishes = !!context->finishes + !!context->fails;
	struct chain chain = { context, context->thread.blocked & ~plan->unblocks };
	struct loan loan = { .top = regs_sp(&context->thread.regs) - MAX_POPS };

	/* The interrupted call would run on over the link that forwarding leaves below a frame. */
	if (finishes && plan->forwards && plan->frame <= context->first + 1)
		return false;
	if (context->fault == FAULT_STACK && !loan_find(context, context->finishes, &loan))
		return false;
	patch->loan_count = patch->write_count = 0;
	if (loan.stack.size)
		patch->loans[patch->loan_count++] = loan.stack;
	if (loan.guard.size)
		patch->loans[patch->loan_count++] = loan.guard;
	patch->blocked = chain.blocked;
	patch->regs = final_regs(context, plan);
	if (!write_mends(context, plan, patch))
		return false;
	write_globals(context, plan, patch);

	chain.top = chain.at = loan.top & -CALL_ALIGN;
	list_steps(&chain, plan, &loan);
	*frames = chain.count - plan->forwards + finishes;
	if (!chain.count && !finishes && !changes_vectors(context, &patch->regs))
		return !chain.failed;
	push_data(&chain, plan);
	if (plan->forwards)
		enter_last_forwarding(&chain, plan, patch);
	for (unsigned int i = chain.count - plan->forwards; i--;) {
		uint64_t frame = push_frame(&chain, &patch->regs);

		if (i + 1 < chain.count)
			chain.frames[i + 1] = frame;
		enter_step(&chain, i, &patch->regs);
	}
	finish_runtime_calls(&chain, patch);
	if (changes_vectors(context, &patch->regs)) {
		enter_by_frame(&chain, &patch->regs);
		++*frames;
	}
	add_write(patch, chain.at, chain.bytes + CHAIN_SIZE - (chain.top - chain.at),
		  chain.top - chain.at);
	return !chain.failed;
}
