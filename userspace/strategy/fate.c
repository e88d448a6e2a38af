// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/fate.h"

#include <sys/param.h>

#include "code/code.h"

enum {
	MAX_LEVELS = 6,
	MAX_CLEAN = 40,
	MAX_SETUP = 64, /* bytes of code ahead of a call, in which its arguments are set */
	/* A path gives up when it has no more than this share of the other's code ahead. */
	GIVES_UP_PERCENT = 70,
};

static const struct value any_value;

struct flow fate_in_frame(struct context *context, unsigned int frame, struct value value)
{
	const struct frame *own = context_frame(context, frame);
	uint64_t distance = own->regs[arch.fp] - frame_sp(own);
	bool framed = frame + 1 < context->stack.count && frame_has_record(own);

	return flow_after(&context->program, frame_pc(own), framed ? (int64_t)distance : -1, value);
}

static struct flow with(struct context *context, unsigned int frame, int32_t value)
{
	return fate_in_frame(context, frame, constant((int64_t)value));
}

static bool is_open(struct context *context, unsigned int frame)
{
	return frame < context->stack.count && !context_in_runtime(context, frame);
}

/* After a tail call, the function that was called is not the one that is running. */
struct results fate_own_values(struct context *context, unsigned int frame)
{
	struct program *program = &context->program;
	const struct insn *call =
		code_call_before(program, frame_pc(context_frame(context, frame)));
	uint64_t called = call ? code_target(program, call) : 0;
	uint64_t running = frame_function(program, context_frame(context, frame - 1));

	return *flow_results(program, called ?: running);
}

/* A large result is returned through memory, whose address may be passed like a first argument. */
static bool returns_in_memory(struct context *context, unsigned int frame)
{
	struct program *program = &context->program;
	const struct frame *caller = context_frame(context, frame);
	uint64_t pc = frame_pc(caller), at = MAX(frame_function(program, caller), pc - MAX_SETUP);
	const struct insn *insn;
	struct state state;

	state_init(&state);
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (arch.callee_saved & 1UL << i && frame + 1 < context->stack.count &&
		    caller->regs[i] >= frame_sp(caller) && caller->regs[i] < frame_sp(caller + 1))
			state.regs[i].kind = VALUE_LOCAL;
	for (; at < pc && (!(insn = code_at(program, at)) || insn->next < pc);
	     at = insn ? insn->next : at + 1) {
		if (insn && insn->op == OP_CALL)
			state_call(&state, insn, 0);
		else if (insn && insn->op < OP_CALL)
			state_step(&state, insn, NULL);
	}
	return state.regs[arch.result_address].kind == VALUE_LOCAL &&
	       (arch.result_address != arch.arguments[0] ||
		fate_own_values(context, frame).argument);
}

bool fate_is_unused(struct context *context, unsigned int frame)
{
	for (unsigned int level = frame; level < frame + MAX_LEVELS && is_open(context, level);
	     level++) {
		struct flow flow = with(context, level, 0);

		if (flow.used || flow.tested)
			return false;
		if (!flow.passed)
			return !returns_in_memory(context, frame);
	}
	return false;
}

static bool is_single(const struct results *results)
{
	return results->count == 1 && !results->others;
}

static bool is_much_less(unsigned int a, unsigned int b)
{
	return a * 100 < b * GIVES_UP_PERCENT;
}

/* Follows the value and its rival outwards, for as long as each caller turns them into two others. */
static void find_test(struct context *context, unsigned int frame, int32_t value, struct fate *fate)
{
	int32_t rival = fate->rival;

	for (unsigned int level = frame; level < frame + MAX_LEVELS && is_open(context, level);
	     level++) {
		struct flow a = with(context, level, value), b = with(context, level, rival);

		/* A test of some bits looks at a tag, so this is data. */
		if (a.masked)
			return;
		fate->tested |= a.tested;
		if (a.tested && (a.loops != b.loops || is_much_less(a.reach, b.reach) ||
				 (is_much_less(b.reach, a.reach) && !is_single(&a.results)))) {
			fate->gives_up = a.loops != b.loops ? b.loops : a.reach < b.reach;
			return;
		}
		if (a.results.count != 1 || ((a.results.others || a.used) && !a.tested) ||
		    (is_single(&b.results) && b.results.values[0] == a.results.values[0]))
			return;
		value = a.results.values[0];
		rival = b.results.count == 1 && b.results.values[0] != value ? b.results.values[0] :
									       !value;
	}
}

static unsigned int find_clean(struct context *context, unsigned int frame, int32_t first)
{
	struct value value = constant((int64_t)first);
	unsigned int level = frame;

	for (; level < frame + MAX_CLEAN && is_open(context, level); level++) {
		struct flow flow = fate_in_frame(context, level, value);
		struct flow use = value.kind ? flow : with(context, level, 0);

		if (flow.loops || !flow.returns || (use.used && !use.tested))
			break;
		value = is_single(&flow.results) ? constant((int64_t)flow.results.values[0]) :
						   any_value;
	}
	return level;
}

struct fate fate_of(struct context *context, unsigned int frame, int32_t value)
{
	struct fate fate = { .unused = fate_is_unused(context, frame), .rival = !value };
	struct flow first = with(context, frame, value);

	if (!fate.unused)
		find_test(context, frame, value, &fate);
	fate.only_tested = first.tested && !first.used && !first.masked;
	/* A recursion is a loop: each of its turns would go on with its work. */
	fate.clean_to = fate.unused && frame < context->recursion ?
				frame :
				find_clean(context, frame, value);
	return fate;
}
