// SPDX-License-Identifier: GPL-2.0-only
/* A jmp_buf is live if the stack pointer and the pc that it has saved are those of a frame. */
#include <sys/param.h>

#include "binary/symbols.h"
#include "code/sites.h"
#include "context/libc.h"
#include "strategy/strategy.h"

enum {
	MAX_FRAMES = 48,
	MAX_FRAME_BYTES = 16 << 10,
	SITE_BUDGET = 4000,
	MAX_WORDS = 32,
};

static const char *const setters[] = { "_setjmp", "__sigsetjmp", "setjmp", NULL };

struct finder {
	struct context *context;
	struct candidates *list;
	uint64_t guard, longjmp;
	unsigned int frame;
	bool sets; /* its function calls setjmp() */
};

static void check(struct finder *finder, uint64_t address, const uint64_t *words)
{
	struct context *context = finder->context;
	const struct frame *frame = context_frame(context, finder->frame);
	uint64_t sp = arch.jmp_buf_sp(words, finder->guard), pc;
	struct candidate candidate = { STRATEGY_FTET, WAY_JUMP };
	struct function function;

	if (sp < frame_sp(frame) || sp >= frame_sp(frame + 1))
		return;
	pc = arch.jmp_buf_pc(words, finder->guard);
	if (program_function(&context->program, frame_site(frame), &function) ?
		    pc < function.start || pc >= function.end :
		    !program_is_code(&context->program, pc))
		return;
	candidate.subject = pc;
	candidate.handler = finder->frame;
	candidate.plan = (struct plan){
		{ { STEP_CALL, finder->longjmp, { { .number = address }, { .number = 1 } } } },
		.step_count = 1,
		.raises = true,
		.frame = context->first,
	};
	candidates_add(finder->list, context, &candidate);
}

static void scan(struct finder *finder, uint64_t start, uint64_t size)
{
	uint64_t words[ARCH_PAGE / sizeof(uint64_t) + MAX_WORDS];

	for (uint64_t at = start & -sizeof(*words); at < start + size; at += ARCH_PAGE) {
		size_t bytes = MIN(start + size - at, sizeof(words));

		if (!program_read(&finder->context->program, at, words, bytes))
			return;
		for (size_t i = 0; i < ARCH_PAGE / sizeof(*words) &&
				   i + arch.jmp_buf_words <= bytes / sizeof(*words);
		     i++)
			check(finder, at + i * sizeof(*words), words + i);
	}
}

static bool sets_jumps(const struct binary *binary)
{
	for (size_t i = 0; setters[i]; i++)
		if (symbol_is_needed(binary, setters[i]))
			return true;
	return false;
}

/* A call of setjmp() names its buffer, which is how one in the heap is found. */
static void check_site(void *data, const struct site *site)
{
	struct finder *finder = data;
	struct program *program = &finder->context->program;

	if (program_role(program, site->target) != MODULE_LIBC ||
	    !program_is_named(program, site->target, setters))
		return;
	finder->sets = true;
	if (value_is_known(site->args[0]))
		scan(finder, site->args[0].number, arch.jmp_buf_words * sizeof(uint64_t));
}

static void scan_locals(struct finder *finder)
{
	const struct frame *frame = context_frame(finder->context, finder->frame);

	scan(finder, frame_sp(frame), MIN(frame_sp(frame + 1) - frame_sp(frame), MAX_FRAME_BYTES));
}

static void scan_frame(struct finder *finder)
{
	const struct frame *frame = context_frame(finder->context, finder->frame);
	unsigned int budget = SITE_BUDGET, found = finder->list->count;
	struct table scanned = { 0 };
	struct site_scan sites = {
		&finder->context->program,
		frame->regs,
		.scanned = &scanned,
		&budget,
		check_site,
		finder,
	};

	finder->sets = false;
	sites_scan(&sites, frame_site(frame));
	table_deinit(&scanned);
	if (finder->sets && finder->list->count == found)
		scan_locals(finder);
}

static void find(struct context *context, unsigned int limit, void (*look)(struct finder *),
		 struct candidates *list)
{
	struct program *program = &context->program;
	struct finder finder = { context, list, 0, program_libc_symbol(program, "siglongjmp") };
	unsigned int from = MAX(context->first, context->recursion);

	for (unsigned int i = from; finder.longjmp && i < limit && i < from + MAX_FRAMES; i++) {
		const struct module *module =
			program_module(program, frame_site(context_frame(context, i)));

		finder.frame = i;
		if (!module || module->role != MODULE_PROGRAM || !sets_jumps(module->binary))
			continue;
		finder.guard = finder.guard ?: libc_pointer_guard(context);
		look(&finder);
	}
}

void strategy_jumps(struct context *context, struct candidates *list)
{
	find(context, context->stack.count - 1, scan_frame, list);
}

bool strategy_skips_handler(struct context *context, unsigned int frame)
{
	struct candidates list = { .count = 0 };

	find(context, frame, scan_locals, &list);
	return list.count;
}
