// SPDX-License-Identifier: GPL-2.0-only
#include "engine/explain.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <libiberty/libiberty.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "binary/symbols.h"

enum {
	MAX_NAME = 96
};

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

struct demangling {
	char *name;
	size_t size, used;
	jmp_buf full;
};

static void take_part(const char *part, size_t size, void *data)
{
	struct demangling *to = data;

	to->used += snprintf(to->name + to->used, to->size - to->used, "%.*s", (int)size, part);
	if (to->used >= to->size)
		longjmp(to->full, 1);
}

/* A short symbol can stand for terabytes of text, so the demangler is left once @name is full. */
static void demangle(const char *symbol, char *name, size_t size)
{
	struct demangling to = { name, size };

	if (setjmp(to.full) || rust_demangle_callback(symbol, 0, take_part, &to))
		return;
	to.used = 0;
	if (!cplus_demangle_v3_callback(symbol, 0, take_part, &to))
		snprintf(name, size, "%s", symbol);
}

static bool name_at(const struct module *module, uint64_t address, char *name, size_t size,
		    uint64_t *offset)
{
	const char *symbol =
		module ? symbol_at(module->binary, address - module->bias, offset) : NULL;

	demangle(symbol ?: "", name, size);
	return symbol;
}

void explain_frames(struct context *context, struct report *report)
{
	report->depth = context->stack.depth;
	report->frame_count = MIN(context->stack.count, REPORT_MAX_FRAMES);
	report->culprit = context->first < report->frame_count ? context->first : 0;
	for (unsigned int i = 0; i < report->frame_count; i++) {
		const struct frame *frame = context_frame(context, i);
		const struct module *module = program_module(&context->program, frame_site(frame));
		struct report_frame *to = &report->frames[i];

		*to = (struct report_frame){ frame_pc(frame), frame_pc(frame) };
		if (!module)
			continue;
		to->offset -= module->bias;
		SET(to->file, "%s", module->binary->path);
		SET(to->build_id, "%s", module->binary->build_id);
		if (name_at(module, frame_site(frame), to->function, sizeof(to->function),
			    &to->function_offset))
			to->function_offset += !frame->interrupted;
	}
}

/* A function without a symbol goes by its file and its address there. */
static char *name_function(struct program *program, uint64_t address, char name[MAX_NAME])
{
	const struct module *module = program_module(program, address);
	struct function function = { address };
	uint64_t offset;

	if (name_at(module, address, name, MAX_NAME, &offset))
		return name;
	program_function(program, address, &function);
	if (module)
		snprintf(name, MAX_NAME, "%.64s+%#" PRIx64, lbasename(module->binary->path),
			 function.start - module->bias);
	else
		snprintf(name, MAX_NAME, "generated code");
	return name;
}

static const char *last_touch(const struct plan *plan)
{
	if (plan->tells)
		return ", and print our message";
	if (plan->skips_line)
		return ", and skip the line";
	return plan->clears_input ? ", and drop what was typed ahead" : "";
}

static void describe(struct context *context, const struct candidate *candidate,
		     struct report_candidate *to)
{
	const struct plan *plan = &candidate->plan;
	struct program *program = &context->program;
	char name[MAX_NAME], callee[MAX_NAME] = "";

	name_function(program, candidate->subject, name);
	if (!plan->raises && !plan->next_round)
		name_function(program, frame_site(context_frame(context, plan->frame - 1)), callee);
	switch (candidate->way) {
	case WAY_PROFILE:
		SET(to->action, "raise an error in %.40s by %.64s", candidate->runtime, name);
		break;
	case WAY_RAISER:
		SET(to->action, "raise an error by %s", name);
		break;
	case WAY_THROW:
		SET(to->action, "throw as %s does", name);
		break;
	case WAY_JUMP:
		SET(to->action, "jump to the handler in %s", name);
		break;
	case WAY_REPORT:
		if (plan->forwards)
			SET(to->action, "fail %.64s by %.64s", callee, name);
		else
			SET(to->action, "report by %.56s, then return %d from %.56s", name,
			    (int)plan->value, callee);
		break;
	case WAY_CONTINUE:
		SET(to->action, "go on to the next command in %s", name);
		break;
	case WAY_INTERRUPT:
		if (plan->raises)
			SET(to->action, "interrupt it as Ctrl-C does");
		else
			SET(to->action, "interrupt it as Ctrl-C does, and return %d from %s",
			    (int)plan->value, callee);
		break;
	case WAY_RETURN:
		if (candidate->fate.unused)
			SET(to->action, "return from %s", callee);
		else
			SET(to->action, "return %d from %s", (int)plan->value, callee);
	}
	strncat(to->action, last_touch(plan), sizeof(to->action) - strlen(to->action) - 1);
}

static void explain_candidate(struct context *context, const struct candidate *candidate,
			      struct report_candidate *to)
{
	const struct outcome *outcome = candidate->outcome;
	unsigned int discarded = context_frame(context, candidate_discards(candidate))->depth;
	unsigned int rest = context_frame(context, outcome->rest)->depth;

	*to = (struct report_candidate){
		.strategy = candidate->strategy,
		.ending = outcome->ending,
		.discarded = discarded,
		.steps = outcome->steps,
		.completed = rest > discarded ? rest - discarded : 0,
		.status = outcome->status,
		.grade = candidate->grade,
		.reason = candidate->reason,
	};
	describe(context, candidate, to);
}

static int by_rank(const void *left, const void *right, void *best)
{
	const struct candidate *a = *(struct candidate *const *)left;
	const struct candidate *b = *(struct candidate *const *)right;

	return (b == best) - (a == best) ?: grade_compare(a, b);
}

void explain_candidates(struct search *search, struct report *report)
{
	struct candidates *tried = &search->tried;

	qsort_r(tried->all, tried->count, sizeof(*tried->all), by_rank, search->best);
	report->counter = search->trials.counter;
	report->candidate_count = MIN(tried->count, REPORT_MAX_CANDIDATES);
	for (unsigned int i = 0; i < report->candidate_count; i++)
		explain_candidate(search->context, tried->all[i], &report->candidates[i]);
}

const char *explain_failure(const struct search *search)
{
	const struct scene *scene = &search->scene;
	struct audience audience = scene_audience(scene);

	if (search->trials.error)
		return search->context->incident->veto ?: "no clone could be made for a trial";
	if (trials_are_late(&search->trials))
		return "the deadline passed before a safe way out was found";
	if (scene->aborted)
		return "it called abort(), and does not go back to a terminal (faults= can allow that)";
	if (!search->tried.count)
		return "no strategy has a way out of these frames";
	if (scene->loop && (audience.others || audience.stores))
		return "the operation was writing, and memory would disagree with a file or a peer";
	if (!scene->loop && !scene->main_process && scene->surveyed)
		return "it could only exit, and its parent must see the signal";
	return "no trial showed a way out that makes nothing up";
}

static void add_page(struct context *context, struct report *report, struct table *seen,
		     uint64_t address)
{
	if (report->page_count < REPORT_MAX_PAGES && program_mapping(&context->program, address) &&
	    !program_is_code(&context->program, address) &&
	    !(*table_slot(seen, page_of(address)))++)
		report->pages[report->page_count++] = page_of(address);
}

/* What the frames point to comes first, and then all else that was read for the trials. */
void explain_pages(struct context *context, struct report *report)
{
	const struct table *read = &context->program.pages;
	struct table seen = { 0 };

	for (unsigned int i = 0; i < MIN(context->stack.count, REPORT_MAX_FRAMES); i++)
		for (int j = 0; j < ARCH_REGISTERS; j++)
			add_page(context, report, &seen, context_frame(context, i)->regs[j]);
	for (size_t i = 0; i < read->capacity; i++)
		if (read->entries[i].value)
			add_page(context, report, &seen, table_key(&read->entries[i]));
	table_deinit(&seen);
}
