// SPDX-License-Identifier: GPL-2.0-only
#include "code/flow.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "code/code.h"
#include "code/exits.h"

enum {
	MAX_STEPS = 6000,
	MAX_PENDING = 256,
	MAX_VISITS = 4,
	MAX_SMALL = 70000,
	RESULT_DEPTH = 2,
	/* In instructions. */
	CALL_WEIGHT = 10,
	DISPATCH_WEIGHT = 500,
};

struct path {
	uint64_t pc;
	struct state state;
};

struct search {
	struct program *program;
	struct flow flow;
	uint64_t origin; /* the return address that the search began at, or 0 */
	struct table visits; /* how often each instruction was passed */
	struct table seen; /* each branch, with what was known there */
	unsigned int steps, pending_count;
	bool dispatches;
	struct path *pending;
};

bool results_have(const struct results *results, int32_t value)
{
	for (unsigned int i = 0; i < results->count; i++)
		if (results->values[i] == value)
			return true;
	return false;
}

void results_add(struct results *results, int32_t value)
{
	if (results_have(results, value))
		return;
	if (results->count < RESULTS_MAX)
		results->values[results->count++] = value;
	else
		results->others = true;
}

static bool is_small(struct value value)
{
	int64_t number = value.number >> 32 ? (int64_t)value.number : (int32_t)value.number;

	return value.kind == VALUE_CONSTANT && number > -MAX_SMALL && number < MAX_SMALL;
}

static void note_return(struct flow *flow, struct value value)
{
	flow->returns = true;
	flow->passed |= value.marked;
	if (is_small(value)) {
		results_add(&flow->results, value.number);
		return;
	}
	flow->results.others = true;
	if (value.kind != VALUE_RESULT || !value.number)
		return;
	for (unsigned int i = 0; i < flow->callee_count; i++)
		if (flow->callees[i] == value.number)
			return;
	if (flow->callee_count < FLOW_MAX_CALLEES)
		flow->callees[flow->callee_count++] = value.number;
}

/* Two paths that agree on every value that may become a result need not both go on. */
static bool seen_before(struct search *search, const struct path *path)
{
	const struct state *state = &path->state;
	uint64_t key = path->pc, kept = arch.callee_saved | 1UL << arch.result;

	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (kept & 1UL << i && (is_small(state->regs[i]) || state->regs[i].marked))
			key = hash_mix(key, state->regs[i].number << 8 | i);
	for (unsigned int i = 0; i < state->slot_count; i++)
		key = hash_mix(key, state->slots[i].value.number << 8 | state->slots[i].value.kind);
	return (*table_slot(&search->seen, key))++;
}

static void follow_branch(struct search *search, struct path *path, const struct insn *branch)
{
	int taken = state_condition(&path->state, branch);

	if (taken > 0)
		path->pc = branch->to.value;
	if (taken >= 0)
		return;
	if (search->pending_count < MAX_PENDING) {
		struct path *other = &search->pending[search->pending_count++];

		*other = (struct path){ branch->to.value, path->state };
		state_assume(&other->state, branch, true);
	}
	state_assume(&path->state, branch, false);
}

/* Returns false when the path ends. */
static bool follow_transfer(struct search *search, struct path *path, const struct insn *insn,
			    bool fresh)
{
	struct program *program = search->program;
	uint64_t target = code_target(program, insn);

	if (insn->op == OP_JUMP && !code_is_tail_call(program, insn)) {
		path->pc = target;
		if (target)
			return true;
		path->state.used |= state_load(&path->state, &insn->to, NULL).marked;
		search->flow.reach += fresh * DISPATCH_WEIGHT;
		search->flow.loops = search->dispatches = true;
		return false;
	}
	search->dispatches |= insn->op == OP_JUMP && !target;
	search->flow.loops |= insn->next == search->origin;
	search->flow.reach += fresh * CALL_WEIGHT;
	/* Where a result arrives as the first argument, it seems to be passed to the next call. */
	if (arch.result == arch.arguments[0] &&
	    code_first_use(program, target, arch.result) == USE_OVERWRITES)
		path->state.regs[arch.result].marked = false;
	state_call(&path->state, insn, target);
	if (insn->op == OP_CALL)
		return insn->next != search->origin && !call_is_final(program, insn);
	if (!never_returns(program, target))
		note_return(&search->flow, path->state.regs[arch.result]);
	return false;
}

static bool follow(struct search *search, struct path *path, const struct insn *insn)
{
	uint64_t visits = (*table_slot(&search->visits, insn->at))++;

	search->flow.reach += !visits;
	if (insn->op == OP_RETURN)
		note_return(&search->flow, path->state.regs[arch.result]);
	if (insn->op >= OP_RETURN)
		return false;
	if (insn->op >= OP_CALL && (visits >= MAX_VISITS || seen_before(search, path)))
		return false;
	path->pc = insn->next;
	if (insn->op == OP_BRANCH)
		follow_branch(search, path, insn);
	else if (insn->op >= OP_CALL)
		return follow_transfer(search, path, insn, !visits);
	else
		state_step(&path->state, insn, NULL);
	return true;
}

static void explore(struct search *search, uint64_t pc, const struct state *start)
{
	struct flow *flow = &search->flow;
	const struct insn *insn;

	search->pending[search->pending_count++] = (struct path){ pc, *start };
	while (search->pending_count) {
		struct path path = search->pending[--search->pending_count];

		do
			insn = search->steps++ < MAX_STEPS ? code_at(search->program, path.pc) :
							     NULL;
		while (insn && follow(search, &path, insn));
		flow->tested |= path.state.tested;
		flow->used |= path.state.used;
		flow->masked |= path.state.masked;
		flow->first_width = flow->first_width ?: path.state.first_width;
	}
	/* What was not seen may do anything. */
	flow->loops |= search->steps > MAX_STEPS;
	flow->results.others |= search->steps > MAX_STEPS;
}

static void search_init(struct search *search, struct program *program, uint64_t origin)
{
	*search = (struct search){ .program = program, .origin = origin };
	search->pending = xmalloc((MAX_PENDING + 1) * sizeof(*search->pending));
}

static struct flow search_finish(struct search *search)
{
	table_deinit(&search->visits);
	table_deinit(&search->seen);
	free(search->pending);
	return search->flow;
}

static struct flow explore_after(struct program *program, uint64_t pc, int64_t frame_pointer,
				 struct value value)
{
	struct search search;
	struct state state;

	state_init(&state);
	if (frame_pointer >= 0)
		state.regs[arch.fp] = (struct value){ frame_pointer, VALUE_LOCAL };
	value.marked = true;
	state.regs[arch.result] = value;
	state.unread = arch.other_results;
	search_init(&search, program, pc);
	explore(&search, pc, &state);
	return search_finish(&search);
}

struct flow flow_after(struct program *program, uint64_t pc, int64_t frame_pointer,
		       struct value value)
{
	struct module *module = program_module(program, pc);
	const struct flow *known;
	struct flow flow;
	uint64_t key;

	if (!module)
		return explore_after(program, pc, frame_pointer, value);
	key = hash_mix(hash_mix(pc - module->bias, value.kind), value.number);
	known = (const struct flow *)table_get(&module->binary->flows, key);
	if (known)
		return *known;
	flow = explore_after(program, pc, frame_pointer, value);
	flow.callee_count = 0; /* they are addresses of this process */
	*table_slot(&module->binary->flows, key) =
		(uint64_t)xmemdup(&flow, sizeof(flow), sizeof(flow));
	return flow;
}

/* The cases of a switch are the blocks that nothing else leads to. */
static void explore_cases(struct search *search, uint64_t address, const struct state *start)
{
	struct function function;
	const struct insn *insn;
	bool after_end = false;

	if (!program_function(search->program, address, &function))
		return;
	for (uint64_t at = function.start; at < function.end && search->steps < MAX_STEPS &&
					   (insn = code_at(search->program, at));
	     at = insn->next) {
		if (insn->op == OP_NOP)
			continue;
		if (after_end && !table_get(&search->visits, at))
			explore(search, at, start);
		after_end = insn->op == OP_JUMP || insn->op >= OP_RETURN;
	}
}

static const struct results *learn(struct program *program, uint64_t address, int depth)
{
	static const struct results unknown = { .others = true };
	struct module *module = program_module(program, address);
	struct results *results;
	struct search search;
	struct state state;
	struct flow flow;

	if (!module || module->role != MODULE_PROGRAM)
		return &unknown;
	results = (struct results *)table_get(&module->binary->results, address - module->bias);
	if (results || depth < 0)
		return results ?: &unknown;

	state_init(&state);
	state.regs[arch.arguments[0]].marked = true;
	search_init(&search, program, 0);
	explore(&search, address, &state);
	state_init(&state);
	if (search.dispatches)
		explore_cases(&search, address, &state);
	flow = search_finish(&search);
	flow.results.argument = flow.passed && !flow.results.count;

	results = xmemdup(&flow.results, sizeof(*results), sizeof(*results));
	*table_slot(&module->binary->results, address - module->bias) = (uint64_t)results;
	for (unsigned int i = 0; i < flow.callee_count; i++) {
		const struct results *inner = learn(program, flow.callees[i], depth - 1);

		for (unsigned int j = 0; j < inner->count; j++)
			results_add(results, inner->values[j]);
	}
	return results;
}

const struct results *flow_results(struct program *program, uint64_t address)
{
	return learn(program, address, RESULT_DEPTH);
}
