// SPDX-License-Identifier: GPL-2.0-only
/* From the profiles of the runtimes on the stack to candidates. */
#include <stdio.h>
#include <string.h>

#include "code/code.h"
#include "strategy/fate.h"
#include "strategy/profile.h"
#include "strategy/strategy.h"

enum {
	MAX_STATES = 12,
	STATE_FRAMES = 24,
	MAX_RETURNS = 3,
	RETURN_FRAMES = 24,
};

enum round {
	ROUND_FIRST,
	ROUND_DEEPER, /* returns into frames further out */
	ROUND_RESTARTS,
};

struct request {
	struct candidates *list;
	enum round round;
};

/* A profile's runtime, as it is in this process. */
struct runtime {
	struct context *context;
	const struct profile *profile;
	struct module *module;
	unsigned int frame; /* its innermost */
};

static struct module *module_of(struct context *context, unsigned int frame)
{
	return program_module(&context->program, frame_site(context_frame(context, frame)));
}

/* The entry of a library that is linked in statically is marked by a note, and has no symbol. */
static uint64_t own_symbol(const struct module *module, const char *name)
{
	if (module->binary->crash_entry && !strcmp(name, "reprieve_crashed"))
		return module->binary->crash_entry + module->bias;
	return module_symbol(module, name);
}

/* Calls @visit for each runtime that has a frame, from the inside out, until one returns text. */
static const char *for_each_runtime(struct context *context,
				    const char *(*visit)(const struct runtime *, void *),
				    void *data)
{
	struct table seen = { 0 };
	const char *result = NULL;

	for (unsigned int i = context->first; i < context->stack.count && !result; i++) {
		struct runtime runtime = { context, profiles_first(), module_of(context, i), i };

		if (!runtime.module || (*table_slot(&seen, (uint64_t)runtime.module))++)
			continue;
		for (; runtime.profile && !result; runtime.profile = runtime.profile->next)
			if (own_symbol(runtime.module, runtime.profile->symbol))
				result = visit(&runtime, data);
	}
	table_deinit(&seen);
	return result;
}

static const char *refuse(const struct runtime *runtime, void *unused)
{
	struct context *context = runtime->context;
	const struct profile *profile = runtime->profile;
	int critical = 0;

	for (unsigned int i = 0; i < profile->critical.count && !critical; i++)
		program_read(&context->program,
			     module_symbol(runtime->module, profile->critical.names[i]), &critical,
			     sizeof(critical));
	if (critical)
		return "its runtime was in a critical section, where any failure must be fatal";
	if (profile->aborts_on_purpose && context->fault == FAULT_ABORT &&
	    runtime->frame == context->first)
		return "its runtime stopped on purpose";
	return NULL;
}

const char *strategy_refusal(struct context *context)
{
	return for_each_runtime(context, refuse, NULL);
}

static bool resolve_term(const struct runtime *runtime, const struct term *term, uint64_t state,
			 struct argument *argument)
{
	struct program *program = &runtime->context->program;
	uint64_t address;

	*argument =
		(struct argument){ .number = term->kind == TERM_STATE ? state :
									(uint64_t)term->number };
	if (term->kind == TERM_TEXT)
		argument->kind = ARGUMENT_TEXT;
	else if (term->kind == TERM_RESULT)
		argument->kind = ARGUMENT_RESULT;
	if (term->kind != TERM_ADDRESS && term->kind != TERM_WORD)
		return true;
	/* The executable may hold the copy of a library's object that is really in use. */
	address =
		module_symbol(program_module(program, program->modules->code->start), term->symbol) ?:
			module_symbol(runtime->module, term->symbol);
	argument->number = term->kind == TERM_WORD ? program_word(program, address) : address;
	return address;
}

static bool resolve(const struct runtime *runtime, const struct profile_way *way, uint64_t state,
		    struct candidate *candidate)
{
	struct plan *plan = &candidate->plan;

	*candidate = (struct candidate){ STRATEGY_PROFILE, WAY_PROFILE, .has_message = true,
					 .runtime = runtime->profile->name,
					 .rollback = runtime->profile->rollback };
	snprintf(plan->text, sizeof(plan->text), "%s%s%s", way->before, runtime->context->message,
		 way->after);
	for (; plan->step_count < way->call_count; plan->step_count++) {
		const struct profile_call *call = &way->calls[plan->step_count];
		struct step *step = &plan->steps[plan->step_count];

		candidate->subject = step->function = own_symbol(runtime->module, call->function);
		if (!step->function)
			return false;
		for (int i = 0; i < ARCH_ARGUMENTS; i++)
			if (!resolve_term(runtime, &call->args[i], state, &step->args[i]))
				return false;
	}
	return true;
}

/*
 * A pointer fails as NULL and an int as -1, and the width of the caller's first use tells which.
 * The runtime's own functions must be seen to fail so. What it calls out to always may.
 */
static bool find_failure(const struct runtime *runtime, unsigned int frame, int64_t *value)
{
	struct context *context = runtime->context;
	struct flow flow = fate_in_frame(context, frame, constant(0));
	const struct insn *call =
		code_call_before(&context->program, frame_pc(context_frame(context, frame)));
	bool calls_out = module_of(context, frame - 1) != runtime->module;
	struct results own;

	*value = flow.first_width == sizeof(uint64_t) ? 0 : -1;
	if (!flow.used && !flow.tested)
		return false;
	if (calls_out || (call && !code_target(&context->program, call)))
		return !*value || fate_of(context, frame, *value).tested;
	own = fate_own_values(context, frame);
	return results_have(&own, *value) && fate_of(context, frame, *value).tested;
}

/* A frame that the runtime keeps a pointer to is an evaluator's, and has the script's handlers. */
static bool discards_evaluator(const struct runtime *runtime, unsigned int frame)
{
	struct context *context = runtime->context;

	for (unsigned int i = 0; i < context->holdings.count; i++) {
		const struct holding *holding = &context->holdings.all[i];

		if (holding->kind == HOLDING_ANCHOR && holding->frame < frame &&
		    module_of(context, holding->frame) == runtime->module)
			return true;
	}
	return false;
}

static void add_returns(const struct runtime *runtime, const struct profile_way *way,
			struct candidate *candidate, const struct request *request)
{
	struct context *context = runtime->context;
	bool deeper = request->round == ROUND_DEEPER;
	unsigned int found = 0, wanted = deeper && way->then == THEN_FAILS ? MAX_RETURNS : 1;

	for (unsigned int i = runtime->frame; i < runtime->frame + RETURN_FRAMES && found < wanted;
	     i++) {
		if (!strategy_can_return(context, i) || module_of(context, i) != runtime->module)
			continue;
		if (way->then == THEN_FAILS ? !find_failure(runtime, i, &candidate->plan.value) :
					      module_of(context, i - 1) == runtime->module)
			continue;
		candidate->plan.frame = i;
		if (discards_evaluator(runtime, i))
			candidate->rollback = ROLLBACK_NO;
		if (found++ || !deeper)
			candidates_add(request->list, context, candidate);
	}
}

static void add_way(const struct runtime *runtime, const struct profile_way *way, uint64_t state,
		    const struct request *request)
{
	struct candidate candidate;

	if (!resolve(runtime, way, state, &candidate))
		return;
	if (way->then == THEN_FAILS || way->then == THEN_RETURNS) {
		add_returns(runtime, way, &candidate, request);
		return;
	}
	if (request->round == ROUND_DEEPER)
		return;
	candidate.restarts_line = way->then == THEN_RESTARTS;
	candidate.plan.raises = true;
	candidate.handler = runtime->frame + 1;
	candidate.plan.frame = strategy_raise_frame(runtime->context);
	candidates_add(request->list, runtime->context, &candidate);
}

/* An interpreter's state is a pointer to the heap that its innermost frames keep in registers. */
static void add_with_states(const struct runtime *runtime, const struct profile_way *way,
			    const struct request *request)
{
	struct context *context = runtime->context;
	const struct program *program = &context->program;
	struct table seen = { 0 };

	for (unsigned int i = runtime->frame;
	     i < runtime->frame + STATE_FRAMES && i < context->stack.count; i++) {
		const struct frame *frame = context_frame(context, i);

		for (int j = 0; j < ARCH_REGISTERS && module_of(context, i) == runtime->module;
		     j++) {
			uint64_t word = frame->regs[j];

			if (arch.callee_saved & 1UL << j && program_is_data(program, word) &&
			    program_mapping(program, word) !=
				    program_mapping(program, frame_sp(frame)) &&
			    seen.count < MAX_STATES && !(*table_slot(&seen, word))++)
				add_way(runtime, way, word, request);
		}
	}
	table_deinit(&seen);
}

/* A runtime that is linked into its host is in every frame's module, whether it is running or not. */
static bool is_running(const struct runtime *runtime)
{
	struct context *context = runtime->context;
	const struct profile *profile = runtime->profile;

	for (unsigned int i = 0; i < profile->within.count; i++) {
		uint64_t function = module_symbol(runtime->module, profile->within.names[i]);

		for (unsigned int j = runtime->frame; function && j < context->stack.count; j++)
			if (frame_function(&context->program, context_frame(context, j)) ==
			    function)
				return true;
	}
	return !profile->within.count;
}

static const char *add_ways(const struct runtime *runtime, void *data)
{
	const struct request *request = data;
	bool restarts = request->round == ROUND_RESTARTS;

	/* Generated code hides the frames beyond it. A line editor's jmp_buf outlives its frame. */
	if (!is_running(runtime) && (restarts || runtime->context->stack.end == STACK_WHOLE))
		return NULL;
	for (unsigned int i = 0; i < runtime->profile->way_count; i++) {
		const struct profile_way *way = &runtime->profile->ways[i];

		if (!(way->faults & BIT(runtime->context->fault)) ||
		    (way->then == THEN_RESTARTS) != restarts)
			continue;
		if (way->needs_state)
			add_with_states(runtime, way, request);
		else
			add_way(runtime, way, 0, request);
	}
	return NULL;
}

void strategy_profiles(struct context *context, struct candidates *list)
{
	for_each_runtime(context, add_ways, &(struct request){ list, ROUND_FIRST });
}

void strategy_deeper_profiles(struct context *context, struct candidates *list)
{
	for_each_runtime(context, add_ways, &(struct request){ list, ROUND_DEEPER });
}

void strategy_line_restarts(struct context *context, struct candidates *list)
{
	for_each_runtime(context, add_ways, &(struct request){ list, ROUND_RESTARTS });
}
