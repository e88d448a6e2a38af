// SPDX-License-Identifier: GPL-2.0-only
#include "code/exits.h"

#include <sys/param.h>

#include "code/code.h"

enum {
	MAX_DEPTH = 5,
	MAX_STEPS = 1500,
	MAX_CALLS = 48,
};

const char *const jumpers[] = {
	"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__cxa_throw", "__cxa_rethrow", NULL,
};

static const char *const quitters[] = { "exit", "_exit", "err", "errx", "pthread_exit", NULL };

/* _Unwind_Resume ends a landing pad, which no ordinary call can reach. */
static const char *const aborters[] = {
	"abort", "__assert_fail", "__stack_chk_fail", "_ZSt9terminatev", "_Unwind_Resume", NULL,
};

static unsigned int learn(struct program *program, uint64_t address, int depth);

static unsigned int by_name(struct program *program, uint64_t address)
{
	if (program_is_named(program, address, jumpers))
		return EXIT_JUMPS;
	if (program_is_named(program, address, quitters))
		return EXIT_QUITS;
	return program_is_named(program, address, aborters) ? EXIT_ABORTS : 0;
}

static unsigned int sum_calls(struct program *program, const uint64_t *calls, size_t count,
			      int depth)
{
	unsigned int exits = 0;

	while (count--)
		exits |= learn(program, calls[count], depth) & ~EXIT_RETURNS;
	return exits ?: EXIT_UNKNOWN;
}

/*
 * One pass in address order, which for most functions ends early, at the first return. @furthest
 * is the last place that an earlier branch leads to: where no CFI tells, a final
 * call beyond it ends the function.
 */
static unsigned int scan(struct program *program, uint64_t start, int depth)
{
	struct function function = { start, UINT64_MAX };
	uint64_t calls[MAX_CALLS], furthest = start, target;
	struct insn decoded;
	const struct insn *insn = &decoded;
	bool branched = false;
	size_t count = 0;

	bool described = program_function(program, start, &function);

	for (uint64_t at = start, steps = 0; at < function.end; at = insn->next) {
		if (!code_decode(program, at, &decoded) || insn->op == OP_RETURN ||
		    ++steps > MAX_STEPS)
			return EXIT_RETURNS;
		if (insn->op < OP_CALL)
			continue;
		target = code_target(program, insn);
		bool inside = target >= function.start && target < function.end;
		bool calls_out = insn->op == OP_CALL ||
				 (insn->op == OP_JUMP && code_is_tail_call(program, insn));

		if (calls_out && target)
			calls[MIN(count, MAX_CALLS - 1)] = target,
						     count = MIN(count + 1, MAX_CALLS);
		if (insn->op == OP_JUMP && (calls_out || !inside) &&
		    learn(program, target, depth) & EXIT_RETURNS)
			return EXIT_RETURNS;
		if (!calls_out && inside)
			furthest = MAX(furthest, target);
		branched |= insn->op != OP_CALL;
		if (!(described && branched) && at >= furthest && insn->op != OP_BRANCH &&
		    (insn->op != OP_CALL || !(learn(program, target, depth) & EXIT_RETURNS)))
			break;
	}
	return sum_calls(program, calls, count, depth);
}

static unsigned int learn(struct program *program, uint64_t address, int depth)
{
	struct module *module = program_module(program, address);
	unsigned int exits;

	if (!module)
		return EXIT_RETURNS;
	exits = table_get(&module->binary->endings, address - module->bias);
	if (exits || !depth)
		return exits ?: EXIT_RETURNS;

	/* The answer while the scan lasts, for a function that calls itself. */
	*table_slot(&module->binary->endings, address - module->bias) = EXIT_RETURNS;
	exits = module->role == MODULE_PROGRAM && module->binary->dynsym.data ?
			0 :
			by_name(program, address);
	if (!exits)
		exits = module->role == MODULE_LIBC ? EXIT_RETURNS :
						      scan(program, address, depth - 1);
	*table_slot(&module->binary->endings, address - module->bias) = exits;
	return exits;
}

unsigned int exits_of(struct program *program, uint64_t address)
{
	return learn(program, address, MAX_DEPTH);
}

bool call_is_final(struct program *program, const struct insn *call)
{
	struct function function;

	return (program_function(program, call->at, &function) && call->next >= function.end) ||
	       never_returns(program, code_target(program, call));
}
