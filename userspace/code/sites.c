// SPDX-License-Identifier: GPL-2.0-only
#include "code/sites.h"

#include "code/code.h"
#include "code/exits.h"

enum {
	MAX_PARTS = 2,
	QUESTION_BUDGET = 2000,
	MAX_SIZE = 24 << 10, /* of a function; of a larger one, its end is scanned */
	MAX_ATOMIC = 6, /* instructions ahead of the exchange, in a routine that does no more */
	WINDOW = 2 << 10, /* where no CFI tells a function's extent */
};

static const char *const translators[] = { "gettext", "dgettext", "dcgettext", NULL };

struct walk {
	const struct site_scan *scan;
	struct function function;
	struct table labels;
	struct state state;
	struct value kept[ARCH_REGISTERS]; /* what the callee-saved registers are taken to hold */
	struct value first_argument;
	bool called; /* since the function began, so that its arguments are gone */
	struct site site;
	uint64_t parts[MAX_PARTS];
	unsigned int part_count;
};

static void start_block(struct walk *walk)
{
	state_init(&walk->state);
	walk->site = (struct site){ 0 };
}

static void assume_kept(struct walk *walk)
{
	for (int i = 0; i < ARCH_REGISTERS; i++) {
		struct value *value = &walk->state.regs[i];

		if (!(arch.callee_saved & 1UL << i))
			continue;
		if (value->kind == VALUE_UNKNOWN)
			*value = walk->kept[i];
		else if (!walk->kept[i].kind && value->kind == VALUE_LIVE)
			walk->kept[i] = *value;
	}
}

static void note_branch(struct walk *walk, const struct insn *insn)
{
	const struct function *function = &walk->function;
	struct function part;

	if (insn->to.kind != OPERAND_CONSTANT)
		return;
	if (insn->to.value - function->start < function->end - function->start)
		*table_slot(&walk->labels, insn->to.value) = 1;
	else if (insn->op == OP_BRANCH && walk->part_count < MAX_PARTS &&
		 program_function(walk->scan->program, insn->to.value, &part) &&
		 (!walk->part_count || walk->parts[0] != part.start))
		walk->parts[walk->part_count++] = part.start;
}

/* What follows a call that does not return is padding, or is reached by a branch. */
static bool may_be_final(struct walk *walk, const struct insn *call)
{
	struct insn next;

	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		if (walk->site.args[i].kind == VALUE_CONSTANT && walk->site.args[i].number >> 16)
			return true;
	return call->next >= walk->function.end || !walk->labels.count ||
	       table_get(&walk->labels, call->next) ||
	       !code_decode(walk->scan->program, call->next, &next) || next.op == OP_NOP;
}

static void visit_exchange(struct walk *walk, const struct insn *insn)
{
	const struct operand *memory = insn_memory(insn);

	if (memory)
		walk->scan->found(
			walk->scan->data,
			&(struct site){ insn, .args = { state_address(&walk->state, memory) } });
}

/* For a processor that may lack atomic instructions, a compiler calls a routine that chooses. */
static void visit_atomic_routine(struct walk *walk, uint64_t at)
{
	const struct insn *insn;
	uint64_t written = 0;

	for (int i = 0; i < MAX_ATOMIC && (insn = code_at(walk->scan->program, at)) &&
			(insn->op < OP_CALL || insn->op == OP_BRANCH);
	     i++, at = insn->next) {
		const struct operand *memory = insn_memory(insn);

		if (insn->exchanges && memory && memory->reg >= 0 && !(written >> memory->reg & 1))
			visit_exchange(walk, insn);
		written |= insn->writes;
	}
}

static void visit_call(struct walk *walk, const struct insn *call, bool cold)
{
	struct program *program = walk->scan->program;
	struct site *site = &walk->site;
	struct value text = { 0 };

	site->insn = call;
	site->target = code_target(program, call);
	if (walk->scan->exchanges &&
	    program_module(program, site->target) == program_module(program, call->at))
		visit_atomic_routine(walk, site->target);
	for (int i = 0; i < ARCH_ARGUMENTS; i++) {
		site->args[i] = walk->state.regs[arch.arguments[i]];
		if (site->args[i].kind == VALUE_CONSTANT && site->args[i].number >> 16)
			text = site->args[i];
	}
	/* Where a result arrives as the first argument, only the callee shows that it is passed on. */
	if (arch.result == arch.arguments[0] && site->after_call && !(site->written & 1) &&
	    code_first_use(program, site->target, arch.result) == USE_READS)
		site->written |= 1;
	/* A function often hands on its first argument without a move. */
	if (!site->args[0].kind && !(site->written & 1) && !site->after_call)
		site->args[0] = walk->first_argument;
	walk->called = true;
	site->final = (cold || may_be_final(walk, call)) && never_returns(program, site->target);
	walk->scan->found(walk->scan->data, site);
	if (site->final || call->op == OP_JUMP) {
		start_block(walk);
		return;
	}
	state_call(&walk->state, call, site->target);
	if (text.kind && program_role(program, site->target) == MODULE_LIBC &&
	    program_is_named(program, site->target, translators)) {
		walk->state.regs[arch.result] = text;
		walk->state.regs[arch.result].marked = true;
	}
	*site = (struct site){ .after_call = true };
}

static void visit_other(struct walk *walk, const struct insn *insn)
{
	struct state *state = &walk->state;

	if (insn->exchanges && walk->scan->exchanges)
		visit_exchange(walk, insn);
	if (insn->op == OP_MOVE && insn->to.kind == OPERAND_MEMORY && !insn->to.value &&
	    insn->to.reg != NO_REGISTER && state->regs[insn->to.reg].kind == VALUE_RESULT)
		walk->site.stored = state_load(state, &insn->from, walk->scan->program);
	if (!walk->called && walk->scan->live && insn->op == OP_MOVE &&
	    insn->to.kind == OPERAND_REGISTER && insn->from.kind == OPERAND_REGISTER &&
	    insn->from.reg == arch.arguments[0] && arch.callee_saved & 1UL << insn->to.reg &&
	    !walk->first_argument.kind)
		walk->first_argument = walk->kept[insn->to.reg];
	state_step(state, insn, walk->scan->program);
	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		if (insn->writes & 1UL << arch.arguments[i])
			walk->site.written |= 1U << i;
}

static void walk_part(struct walk *walk, bool cold)
{
	struct program *program = walk->scan->program;
	unsigned int *budget = walk->scan->budget;
	struct insn insn;

	for (uint64_t at = walk->function.start;
	     at < walk->function.end && *budget && code_decode(program, at, &insn);
	     at = insn.next, --*budget) {
		assume_kept(walk);
		if (insn.op == OP_CALL ||
		    (insn.op == OP_JUMP && code_is_tail_call(program, &insn))) {
			visit_call(walk, &insn, cold);
		} else if (insn.op < OP_CALL) {
			visit_other(walk, &insn);
		} else {
			note_branch(walk, &insn);
			if (insn.op == OP_BRANCH)
				walk->site = (struct site){ 0 };
			else
				start_block(walk);
		}
	}
	table_deinit(&walk->labels);
}

static bool enter(struct walk *walk, uint64_t address)
{
	if (!program_function(walk->scan->program, address, &walk->function))
		walk->function = (struct function){ address, address + WINDOW };
	start_block(walk);
	return !(*table_slot(walk->scan->scanned, walk->function.start))++;
}

void sites_scan(const struct site_scan *scan, uint64_t address)
{
	struct walk walk = { scan };
	unsigned int part_count;

	for (int i = 0; scan->live && i < ARCH_REGISTERS; i++)
		walk.kept[i] = (struct value){ scan->live[i], VALUE_LIVE };
	if (!enter(&walk, address))
		return;
	/* Error paths are laid out last. Decoding from any byte falls into step within a few. */
	if (walk.function.end - walk.function.start > MAX_SIZE) {
		walk.function.start = walk.function.end - MAX_SIZE;
		while (walk.function.start < walk.function.end &&
		       !code_call_before(scan->program, walk.function.start))
			walk.function.start++;
	}
	walk.state.regs[arch.arguments[0]] = walk.first_argument = scan->first_argument;
	walk_part(&walk, false);

	part_count = walk.part_count;
	for (unsigned int i = 0; i < part_count; i++)
		if (enter(&walk, walk.parts[i]))
			walk_part(&walk, true);
}

struct question {
	struct program *program;
	const char *const *names;
	bool calls;
};

static void check_name(void *data, const struct site *site)
{
	struct question *question = data;

	question->calls |= program_is_named(question->program, site->target, question->names);
}

/* Returns whether the scan came to @part. */
static bool ask(struct question *question, uint64_t address, uint64_t part)
{
	unsigned int budget = QUESTION_BUDGET;
	struct table scanned = { 0 };
	struct site_scan scan = { question->program, .scanned = &scanned, &budget, check_name,
				  question };
	bool reached;

	sites_scan(&scan, address);
	reached = *table_slot(&scanned, part);
	table_deinit(&scanned);
	return reached;
}

bool sites_call(struct program *program, uint64_t address, const char *const *names)
{
	struct question own = { program, names }, whole = own;
	struct module *module = program_module(program, address);
	struct function part;
	uint64_t hot;

	ask(&own, address, address);
	if (own.calls || !program_function(program, address, &part))
		return own.calls;
	hot = function_described_before(module->binary, address - module->bias);
	return hot && ask(&whole, hot + module->bias, part.start) && whole.calls;
}
