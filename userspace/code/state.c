// SPDX-License-Identifier: GPL-2.0-only
#include "code/state.h"

static const struct value unknown;

static uint64_t cut(uint64_t number, unsigned int size)
{
	return !size || size >= 8 ? number : number & ((1UL << 8 * size) - 1);
}

static int64_t extend(uint64_t number, unsigned int size)
{
	unsigned int spare = !size || size >= 8 ? 0 : 64 - 8 * size;

	return (int64_t)(number << spare) >> spare;
}

void state_init(struct state *state)
{
	*state = (struct state){ .flags.compared = NO_REGISTER };
	state->regs[arch.sp].kind = VALUE_LOCAL;
}

static void use(struct state *state, bool marked)
{
	state->used |= marked && !state->tested;
}

struct value state_address(const struct state *state, const struct operand *memory)
{
	struct value base = memory->reg == NO_REGISTER ? constant(0) : state->regs[memory->reg];

	if (memory->index != NO_REGISTER)
		return (struct value){ .marked = base.marked || state->regs[memory->index].marked };
	if (base.kind == VALUE_RESULT && memory->value)
		return unknown;
	base.number += memory->value;
	return base;
}

static struct value *slot_at(struct state *state, uint64_t offset)
{
	for (unsigned int i = 0; i < state->slot_count; i++)
		if (state->slots[i].offset == offset)
			return &state->slots[i].value;
	return NULL;
}

struct value state_load(struct state *state, const struct operand *from, struct program *live)
{
	struct value address, *slot;
	uint64_t number = 0;

	if (from->kind == OPERAND_CONSTANT)
		return constant(from->value);
	if (from->kind == OPERAND_REGISTER)
		return state->regs[from->reg];
	if (from->kind == OPERAND_THREAD)
		return state->thread_pointer;
	if (from->kind != OPERAND_MEMORY)
		return unknown;
	address = state_address(state, from);
	use(state, address.marked);
	if (address.kind == VALUE_LOCAL && (slot = slot_at(state, address.number)))
		return *slot;
	if (live && value_is_known(address) && from->size <= sizeof(number) &&
	    program_read(live, address.number, &number, from->size))
		return (struct value){ number, VALUE_LIVE };
	return unknown;
}

/* Only the locals that may hold a status are worth a slot. */
static void store_local(struct state *state, uint64_t offset, struct value value, unsigned int size)
{
	struct value *slot = slot_at(state, offset);
	bool worthy = value.marked || (value.kind == VALUE_CONSTANT && size == 4);

	if (!slot && worthy && state->slot_count < STATE_SLOTS) {
		state->slots[state->slot_count].offset = offset;
		slot = &state->slots[state->slot_count++].value;
	}
	if (slot)
		*slot = value;
	else
		use(state, value.marked);
}

static void store(struct state *state, const struct insn *insn, struct value value)
{
	struct value address;

	if (value_is_known(value))
		value.number = cut(value.number, insn->to.size);
	if (insn->to.kind == OPERAND_REGISTER && insn->writes & 1UL << insn->to.reg) {
		state->regs[insn->to.reg] = value;
	} else if (insn->stores && insn->to.kind == OPERAND_MEMORY &&
		   (address = state_address(state, &insn->to)).kind == VALUE_LOCAL) {
		store_local(state, address.number, value, insn->to.size);
	} else {
		use(state, value.marked);
	}
}

static int evaluate(const struct comparison *flags, enum condition condition)
{
	int64_t left = extend(flags->left.number, flags->width);
	int64_t right = extend(flags->right.number, flags->width);

	if (flags->literal && condition)
		return flags->holding >> condition & 1;
	switch (condition) {
	case CONDITION_BELOW:
		return (uint64_t)left < (uint64_t)right;
	case CONDITION_EQUAL:
		return left == right;
	case CONDITION_BELOW_EQUAL:
		return (uint64_t)left <= (uint64_t)right;
	case CONDITION_NEGATIVE:
		return extend((uint64_t)left - right, flags->width) < 0;
	case CONDITION_LESS:
		return left < right;
	case CONDITION_LESS_EQUAL:
		return left <= right;
	default:
		return -1;
	}
}

static bool is_marked(const struct comparison *flags)
{
	return flags->left.marked || flags->right.marked;
}

static struct comparison comparison(const struct operand *operand, struct value left,
				    struct value right)
{
	return (struct comparison){ left, right, operand->size,
				    operand->kind == OPERAND_REGISTER ? operand->reg :
									NO_REGISTER };
}

static struct comparison test_bits(struct state *state, const struct operand *operand,
				   struct value a, struct value b)
{
	struct value bits = { a.number & b.number, .marked = a.marked || b.marked };

	bits.kind = value_is_known(a) && value_is_known(b) ? VALUE_CONSTANT : VALUE_UNKNOWN;
	state->masked |= a.marked && b.number != 1 && !state->tested;
	return (struct comparison){ bits, constant(0), operand->size, NO_REGISTER };
}

/* What @insn's condition is of. */
static struct comparison comparison_of(struct state *state, const struct insn *insn)
{
	struct value own;

	if (insn->op != OP_BRANCH || insn->left.kind != OPERAND_REGISTER)
		return state->flags;
	own = state->regs[insn->left.reg];
	use(state, insn->reads & state->unread);
	if (own.marked && !state->first_width)
		state->first_width = insn->left.size;
	return insn->from.kind ? test_bits(state, &insn->left, own, constant(insn->from.value)) :
				 comparison(&insn->left, own, constant(0));
}

int state_condition(struct state *state, const struct insn *insn)
{
	struct comparison flags = comparison_of(state, insn);
	int holds = -1;

	if (value_is_known(flags.left) && value_is_known(flags.right))
		holds = evaluate(&flags, insn->condition);
	/* A comparison with something unknown takes the value for data. */
	use(state, is_marked(&flags) && holds < 0);
	state->tested |= is_marked(&flags) && holds >= 0 && insn->op == OP_BRANCH;
	return holds < 0 ? -1 : holds ^ insn->negated;
}

void state_assume(struct state *state, const struct insn *branch, bool taken)
{
	struct comparison flags = comparison_of(state, branch);

	if (branch->condition == CONDITION_EQUAL && taken != branch->negated &&
	    flags.compared != NO_REGISTER && flags.right.kind == VALUE_CONSTANT)
		state->regs[flags.compared] = constant(cut(flags.right.number, flags.width));
}

static void set_flags(struct state *state, const struct insn *insn, struct value left,
		      struct value right)
{
	state->flags = (struct comparison){ left, right, insn->to.size, NO_REGISTER };
}

/* One link of a chain such as `a == 0 || b < 0`. */
static void compare_if(struct state *state, const struct insn *insn, struct value a, struct value b)
{
	bool marked = is_marked(&state->flags);
	int holds = state_condition(state, insn);

	if (holds < 0)
		set_flags(state, insn, (struct value){ .marked = a.marked || b.marked }, unknown);
	else if (holds)
		set_flags(state, insn, a, b);
	else
		state->flags = (struct comparison){ constant(0), constant(0), insn->to.size,
						    NO_REGISTER, true,	      insn->otherwise };
	/* A value that let the chain go on has been tested, whatever the next link finds. */
	state->tested |= marked && holds >= 0;
}

static void compare(struct state *state, const struct insn *insn, struct value a, struct value b)
{
	bool same = insn->to.kind == OPERAND_REGISTER && insn->from.kind == OPERAND_REGISTER &&
		    insn->to.reg == insn->from.reg;

	if (insn->condition)
		compare_if(state, insn, a, b);
	else if (insn->op == OP_TEST && !same)
		state->flags = test_bits(state, &insn->to, a, b);
	else
		state->flags = comparison(&insn->to, a, insn->op == OP_TEST ? constant(0) : b);
}

static uint64_t calculate(const struct insn *insn, uint64_t a, uint64_t b)
{
	switch (insn->op) {
	case OP_ADD:
		return a + b;
	case OP_SUB:
		return a - b;
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_SHL:
		return a << (b & 63);
	case OP_SHR:
		return cut(a, insn->to.size) >> (b & 63);
	case OP_SAR:
		return extend(a, insn->to.size) >> (b & 63);
	case OP_NEG:
		return -a;
	default:
		return ~a;
	}
}

static struct value arithmetic(struct state *state, const struct insn *insn, struct value a,
			       struct value b)
{
	bool unary = insn->op == OP_NEG || insn->op == OP_NOT;
	bool moves_local = a.kind == VALUE_LOCAL && (insn->op == OP_ADD || insn->op == OP_SUB);
	struct value out = { calculate(insn, a.number, b.number), a.kind, a.marked || b.marked };

	if (!(value_is_known(a) || moves_local) || !(unary || value_is_known(b))) {
		use(state, out.marked);
		out = unknown;
	}
	if (!insn->sets_flags)
		return out;
	if (insn->op == OP_SUB)
		set_flags(state, insn, a, b);
	else if (insn->op == OP_NEG)
		set_flags(state, insn, constant(0), a);
	else
		set_flags(state, insn, out, constant(0));
	return out;
}

static struct value choose(struct state *state, const struct insn *insn, struct value a,
			   struct value b)
{
	int holds = state_condition(state, insn);
	struct value out;

	if (holds < 0) {
		use(state, a.marked || b.marked);
		return unknown;
	}
	if (insn->op == OP_SELECT)
		out = holds ? b : a;
	else
		out = constant(insn->op == OP_MASK ? -holds : holds);
	out.marked |= is_marked(&state->flags);
	return out;
}

static void move_stack(struct state *state, const struct insn *insn)
{
	struct value *sp = &state->regs[arch.sp];

	if (insn->op == OP_PUSH) {
		use(state, state_load(state, &insn->to, NULL).marked);
		sp->number -= sizeof(uint64_t);
		return;
	}
	if (insn->op == OP_LEAVE) {
		*sp = state->regs[arch.fp];
		state->regs[arch.fp] = unknown;
	}
	sp->number += sizeof(uint64_t);
	if (insn->op == OP_POP)
		store(state, insn, unknown);
}

static void forget(struct state *state, uint64_t registers)
{
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (registers & 1UL << i)
			state->regs[i] = unknown;
	if (state->flags.compared != NO_REGISTER && registers & 1UL << state->flags.compared)
		state->flags.compared = NO_REGISTER;
}

static bool reads_marked(const struct state *state, const struct insn *insn)
{
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (insn->reads & 1UL << i && state->regs[i].marked)
			return true;
	return false;
}

/* The value that @insn writes to its first operand. */
static struct value result_of(struct state *state, const struct insn *insn, struct program *live)
{
	struct value a = state_load(state, &insn->left, live), b;

	if (insn->op == OP_ADDRESS)
		return insn->from.kind == OPERAND_MEMORY ? state_address(state, &insn->from) :
							   unknown;
	b = state_load(state, &insn->from, live);
	if (insn->op >= OP_ADD && insn->op <= OP_NOT)
		return arithmetic(state, insn, a, b);
	if (insn->op >= OP_SET && insn->op <= OP_SELECT)
		return choose(state, insn, a, b);
	if (insn->sets_flags)
		set_flags(state, insn, unknown, unknown);
	if (insn->op != OP_MOVE && insn->op != OP_MOVE_SIGNED) {
		use(state, reads_marked(state, insn) || b.marked || (a.marked && insn->stores));
		return unknown;
	}
	if (value_is_known(b))
		b.number = insn->op == OP_MOVE ? cut(b.number, insn->from.size) :
						 (uint64_t)extend(b.number, insn->from.size);
	return b;
}

void state_step(struct state *state, const struct insn *insn, struct program *live)
{
	struct value out;

	if (insn->op == OP_NOP)
		return;
	if (insn_is_compound(insn)) {
		struct insn parts[INSN_MAX_PARTS];

		for (unsigned int i = 0, count = insn_split(insn, parts); i < count; i++)
			state_step(state, &parts[i], live);
		return;
	}
	use(state, insn->reads & state->unread && insn->op != OP_PUSH);
	state->unread &= ~insn->writes;
	if (!state->first_width && reads_marked(state, insn))
		state->first_width =
			insn->from.kind == OPERAND_REGISTER ? insn->from.size : insn->to.size;

	if (insn->op >= OP_PUSH && insn->op <= OP_LEAVE) {
		move_stack(state, insn);
	} else if (insn->op == OP_COMPARE || insn->op == OP_TEST) {
		compare(state, insn, state_load(state, &insn->to, live),
			state_load(state, &insn->from, live));
	} else {
		out = result_of(state, insn, live);
		forget(state, insn->writes);
		store(state, insn, out);
	}
}

void state_call(struct state *state, const struct insn *call, uint64_t target)
{
	use(state, state_load(state, &call->to, NULL).marked);
	for (int i = 0; i < ARCH_ARGUMENTS; i++) {
		struct value argument = state->regs[arch.arguments[i]];
		struct value *slot =
			argument.kind == VALUE_LOCAL ? slot_at(state, argument.number) : NULL;

		use(state, argument.marked || (slot && slot->marked));
		if (slot)
			*slot = unknown;
	}
	forget(state, ~(arch.callee_saved | 1UL << arch.sp));
	state->regs[arch.result] = (struct value){ target, VALUE_RESULT };
	state->flags = (struct comparison){ .compared = NO_REGISTER };
	state->unread = 0;
}
