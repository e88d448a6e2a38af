// SPDX-License-Identifier: GPL-2.0-only
/* Error transformation: the fault becomes an error that the program raises by its own means. */
#include <stdlib.h>
#include <string.h>

#include "binary/symbols.h"
#include "code/code.h"
#include "code/exits.h"
#include "code/sites.h"
#include "strategy/leads.h"
#include "strategy/strategy.h"

/*
 * Between them they reach a handler of any standard type that carries a message. The first is all
 * that std::exception needs, so the others are for code that names their type or its base.
 */
static const struct thrower {
	const char *function, *types[3];
} standard_throwers[] = {
	{ "_ZSt21__throw_runtime_errorPKc" },
	{ "_ZSt24__throw_invalid_argumentPKc",
	  { "_ZTISt16invalid_argument", "_ZTISt11logic_error" } },
	{ "_ZSt20__throw_out_of_rangePKc", { "_ZTISt12out_of_range" } },
};

static enum landing landing_of(struct context *context, unsigned int index)
{
	const struct frame *frame = context_frame(context, index);
	struct module *module = program_module(&context->program, frame_site(frame));
	struct function function;

	if (!module || !function_find(module->binary, frame_site(frame) - module->bias, &function))
		return LANDING_NONE;
	/* A landing pad expects the state at a call, and a fault can be anywhere. */
	if (frame->interrupted && function.exceptions)
		return LANDING_TERMINATE;
	return function_landing(module->binary, &function, frame_site(frame) - module->bias);
}

/*
 * Returns one more than the first frame with a handler, or 0. *@from is the nearest frame from
 * which a throw gets that far.
 */
static unsigned int find_handler(struct context *context, unsigned int *from)
{
	*from = context->first;
	for (unsigned int i = context->first; i + 1 < context->stack.count; i++) {
		enum landing landing = landing_of(context, i);

		if (landing == LANDING_CATCH)
			return i + 1;
		if (landing == LANDING_TERMINATE)
			*from = i + 1;
	}
	return 0;
}

unsigned int strategy_raise_frame(struct context *context)
{
	unsigned int from;

	return find_handler(context, &from) ? from : context->first;
}

static int by_promise(const void *left, const void *right)
{
	const struct lead *a = *(const struct lead *const *)left;
	const struct lead *b = *(const struct lead *const *)right;

	if (a->has_message != b->has_message || a->kind != b->kind)
		return b->has_message - a->has_message ?: (int)a->kind - (int)b->kind;
	/* With no message to tell them apart, one that comes with its clean-up is the better. */
	if (a->kind == LEAD_RAISER && !a->has_message && a->step_count != b->step_count)
		return (int)b->step_count - (int)a->step_count;
	return (int)b->votes - (int)a->votes;
}

static unsigned int sort_leads(const struct leads *leads, const struct lead **sorted)
{
	for (unsigned int i = 0; i < leads->count; i++)
		sorted[i] = &leads->all[i];
	qsort(sorted, leads->count, sizeof(*sorted), by_promise);
	return leads->count;
}

static void add_raisers(struct context *context, enum reach reach, struct candidates *list)
{
	const struct lead *sorted[LEADS_MAX];
	unsigned int count = sort_leads(leads_of(context, reach), sorted), from;
	unsigned int catches = find_handler(context, &from);

	/* Those that are seen to jump come first. The others may do so through an interpreter. */
	for (unsigned int i = 0; i < 2 * count; i++) {
		const struct lead *lead = sorted[i < count ? i : i - count];
		bool throws = lead->kind == LEAD_THROW;
		unsigned int exits;
		struct candidate candidate;

		if (lead->reach != reach || lead->kind >= LEAD_REPORTER || (throws && !catches))
			continue;
		exits = throws ? EXIT_JUMPS : exits_of(&context->program, lead->subject);
		if (!(exits & EXIT_JUMPS) != (i >= count) ||
		    (exits == EXIT_ABORTS && !lead->has_message))
			continue;
		candidate = lead_candidate(lead, throws ? STRATEGY_FTET : STRATEGY_SBET,
					   throws ? WAY_THROW : WAY_RAISER);
		candidate.plan.raises = true;
		candidate.plan.frame = catches ? from : context->first;
		candidate.handler = throws ? catches - 1 : lead->frame + 1;
		candidate.jumps = exits & EXIT_JUMPS;
		candidate.quits = exits & EXIT_QUITS && !(exits & EXIT_JUMPS);
		candidates_add(list, context, &candidate);
	}
}

static bool may_catch(struct context *context, unsigned int from, const struct thrower *thrower)
{
	const struct module *last = NULL;

	for (unsigned int i = from; *thrower->types && i < context->stack.count; i++) {
		const struct module *module =
			program_module(&context->program, frame_site(context_frame(context, i)));

		if (!module || module == last || module->role != MODULE_PROGRAM)
			continue;
		for (const char *const *type = thrower->types; *type; type++)
			if (module_symbol(module, *type) || symbol_is_needed(module->binary, *type))
				return true;
		last = module;
	}
	return !*thrower->types;
}

static void add_standard_throws(struct context *context, struct candidates *list)
{
	struct candidate candidate = { STRATEGY_FTET, WAY_THROW, .has_message = true,
				       .jumps = true };
	struct plan *plan = &candidate.plan;

	candidate.handler = find_handler(context, &plan->frame);
	if (!candidate.handler--)
		return;
	plan->raises = true;
	plan->step_count = 1;
	plan->steps->args->kind = ARGUMENT_TEXT;
	for (size_t i = 0; i < ARRAY_SIZE(standard_throwers); i++) {
		candidate.subject =
			program_symbol(&context->program, standard_throwers[i].function);
		plan->steps->function = candidate.subject;
		if (candidate.subject &&
		    may_catch(context, candidate.handler, &standard_throwers[i]))
			candidates_add(list, context, &candidate);
	}
}

/* A program that links with neither longjmp() nor __cxa_throw() has no way to raise. */
bool strategy_can_raise(struct context *context)
{
	static const char *const means[] = { "__longjmp_chk", "longjmp", "siglongjmp", "_longjmp",
					     "__gxx_personality_v0" };
	const struct module *last = NULL;

	for (unsigned int i = context->first; i < context->stack.count; i++) {
		const struct module *module =
			program_module(&context->program, frame_site(context_frame(context, i)));

		if (!module || module == last || module->role != MODULE_PROGRAM)
			continue;
		if (!module->binary->dynsym.data || module_symbol(module, "__cxa_throw"))
			return true;
		for (size_t j = 0; j < ARRAY_SIZE(means); j++)
			if (symbol_is_needed(module->binary, means[j]))
				return true;
		last = module;
	}
	return false;
}

uint64_t strategy_wrapped_raiser(struct context *context, uint64_t raiser)
{
	struct program *program = &context->program;
	struct function function = { 0 };
	const struct insn *insn;
	uint64_t wrapped = 0;

	program_function(program, raiser, &function);
	for (uint64_t at = raiser; at < function.end && (insn = code_at(program, at));
	     at = insn->next) {
		if (insn->op != OP_CALL || !call_is_final(program, insn))
			continue;
		if (wrapped || program_role(program, code_target(program, insn)) != MODULE_PROGRAM)
			return 0;
		wrapped = code_target(program, insn);
	}
	return wrapped;
}

void strategy_near_raisers(struct context *context, struct candidates *list)
{
	add_standard_throws(context, list);
	add_raisers(context, REACH_STACK, list);
}

void strategy_far_raisers(struct context *context, struct candidates *list)
{
	add_raisers(context, REACH_CALLEES, list);
}

void strategy_distant_raisers(struct context *context, struct candidates *list)
{
	add_raisers(context, REACH_MODULE, list);
}

void strategy_doubtful_raisers(struct context *context, struct candidates *list)
{
	const struct lead *sorted[LEADS_MAX];
	unsigned int count = sort_leads(leads_of(context, REACH_MODULE), sorted);

	for (unsigned int i = 0; i < count; i++) {
		struct candidate candidate;
		bool jumps = sorted[i]->kind == LEAD_CODED &&
			     sites_call(&context->program, sorted[i]->subject, jumpers);

		if (sorted[i]->kind != LEAD_REPORTER && !jumps)
			continue;
		candidate = lead_candidate(sorted[i], STRATEGY_SBET, WAY_RAISER);
		candidate.plan.raises = true;
		candidate.jumps = jumps;
		candidate.can_return = !jumps;
		candidate.plan.frame = strategy_raise_frame(context);
		candidate.handler = sorted[i]->frame + 1;
		candidates_add(list, context, &candidate);
	}
}
