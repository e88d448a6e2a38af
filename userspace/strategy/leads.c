// SPDX-License-Identifier: GPL-2.0-only
#include "strategy/leads.h"

#include <string.h>
#include <sys/param.h>

#include "code/code.h"
#include "code/exits.h"
#include "code/sites.h"

enum {
	MAX_WEIGHT = 62,
	MAX_CALLEES = 400,
	MAX_MODULES = 2,
	MAX_FAINT = 24, /* of one reach */
	MAX_CODE = 4096,
	MODULE_WINDOW = 256 << 10, /* bytes of code on either side of a frame's */
	FUNCTION_ALIGN = 16,
	/* In instructions. */
	NEAR_BUDGET = 24000,
	FAR_BUDGET = 40000,
	MODULE_BUDGET = 120000, /* for each */
	MIN_SENTENCE = 8,
	MAX_MENTIONS = 3, /* of one reporter in one function */
};

#define CALLED (1UL << 63)

static const char *const allocators[] = { "__cxa_allocate_exception", NULL };
static const char *const throwers[] = { "__cxa_throw", NULL };

struct callee {
	uint64_t address;
	struct value first_argument;
};

struct lead_scan {
	struct leads leads;
	struct context *context;
	unsigned int budget;
	struct callee callees[MAX_CALLEES];
	unsigned int callee_count;
	unsigned int faint[REACH_MODULE + 1];
	enum reach reach;

	/* Of the function that is being scanned. */
	unsigned int frame, weight;
	uint64_t function;
	struct value first_argument;
	struct lead throwing; /* a throw expression so far; it has no steps if there is none */
	uint64_t allocator;
	uint64_t plain_call; /* the last call, if it was passed nothing */
	/* The last call and those that fed it, if all that they were passed is known. */
	struct lead feeder;
	bool feeder_mentioned;
};

static bool same_steps(const struct lead *a, const struct lead *b)
{
	for (unsigned int i = 0; i < a->step_count && a->step_count == b->step_count; i++) {
		if (a->steps[i].function != b->steps[i].function)
			return false;
		for (int j = 0; j < ARCH_ARGUMENTS; j++)
			if (a->steps[i].args[j].kind != b->steps[i].args[j].kind ||
			    a->steps[i].args[j].number != b->steps[i].args[j].number)
				return false;
	}
	return a->step_count == b->step_count;
}

static bool is_faint(const struct lead_scan *scan, const struct lead *lead)
{
	return lead->kind == LEAD_CODED || (scan->reach == REACH_MODULE && !lead->has_message);
}

/* Reporters are many, and so are calls with no text. They must leave room for the rest. */
static bool has_room(struct lead_scan *scan, const struct lead *lead)
{
	if (is_faint(scan, lead) && scan->faint[scan->reach] == MAX_FAINT)
		return false;
	if (scan->reach == REACH_MODULE && !lead->has_message)
		return lead->kind == LEAD_RAISER && scan->leads.count < LEADS_MAX &&
		       exits_of(&scan->context->program, lead->subject) & EXIT_JUMPS;
	if (lead->kind == LEAD_REPORTER)
		return scan->leads.count - scan->faint[REACH_STACK] - scan->faint[REACH_MODULE] <
		       LEADS_MAX / 2;
	return scan->leads.count < LEADS_MAX;
}

static const struct lead *add(struct lead_scan *scan, struct lead *lead)
{
	struct leads *leads = &scan->leads;

	for (unsigned int i = 0; i < leads->count; i++) {
		if (same_steps(&leads->all[i], lead)) {
			leads->all[i].votes += scan->weight;
			return &leads->all[i];
		}
	}
	if (!has_room(scan, lead))
		return NULL;
	scan->faint[scan->reach] += is_faint(scan, lead);
	lead->votes = scan->weight;
	lead->reach = scan->reach;
	lead->frame = scan->frame;
	leads->all[leads->count] = *lead;
	return &leads->all[leads->count++];
}

static bool mention(struct lead_scan *scan, const struct lead *lead, const struct site *site)
{
	struct leads *leads = &scan->leads;
	unsigned int earlier = 0;

	for (unsigned int i = 0; i < leads->mention_count; i++)
		earlier += leads->mentions[i].lead == lead &&
			   leads->mentions[i].function == scan->function;
	if ((!lead && !scan->function) || earlier == MAX_MENTIONS ||
	    leads->mention_count == LEADS_MAX)
		return false;
	leads->mentions[leads->mention_count++] =
		(struct mention){ lead, site->insn->op == OP_CALL ? site->insn->next : 0,
				  scan->function };
	return true;
}

static size_t text_length(struct lead_scan *scan, struct value value)
{
	if (value.kind != VALUE_CONSTANT)
		return 0;
	/* What was translated is text, even where it is kept in writable data. */
	return value.marked ? MIN_SENTENCE :
			      code_text_length(&scan->context->program, value.number);
}

static bool has_temporary(const struct lead *lead)
{
	return lead->step_count > 1 && lead->steps[1].args->kind == ARGUMENT_SCRATCH;
}

/*
 * The call of a site, with our message for any text. What follows a text and is not known feeds
 * its format, and ours needs nothing. It may take the result of the lead's step @source. Returns
 * false if another argument is not known.
 */
static bool copy_call(struct lead_scan *scan, const struct site *site, struct lead *lead,
		      unsigned int source, bool *sentence)
{
	struct step *step = &lead->steps[lead->step_count++];
	bool complete = true;
	size_t length = 0;

	*step = (struct step){ STEP_CALL, site->target };
	for (int i = 0; i < ARCH_ARGUMENTS; i++) {
		struct value value = site->args[i];
		size_t own = text_length(scan, value);

		/* A frame's register is worth passing only as the pointer that it may have kept all along. */
		if (value.kind == VALUE_LIVE && !i &&
		    !program_mapping(&scan->context->program, value.number))
			value.kind = VALUE_UNKNOWN;
		if (own) {
			step->args[i].kind = ARGUMENT_TEXT;
			length = own;
		} else if (value.kind == VALUE_RESULT && step != lead->steps &&
			   value.number == lead->steps[source].function) {
			step->args[i] = (struct argument){ ARGUMENT_RESULT, source };
		} else if (value.kind == VALUE_LOCAL && has_temporary(lead) &&
			   site->written & 1U << i) {
			step->args[i].kind = ARGUMENT_SCRATCH;
		} else if (value.kind == VALUE_LOCAL && lead->kind != LEAD_REPORTER && i < 2 &&
			   site->written & 1U << i) {
			step->args[i].kind = ARGUMENT_STRING;
		} else if (length && value.kind == VALUE_CONSTANT && value.number == length) {
			step->args[i].number = strlen(scan->context->message);
		} else if (value_is_known(value) && (site->written & 1U << i || !i) &&
			   !(length && value.kind == VALUE_LIVE)) {
			step->args[i].number = value.number;
		} else {
			complete &= length || !(site->written >> i);
		}
		lead->has_message |= own || step->args[i].kind == ARGUMENT_STRING;
		*sentence |=
			own >= MIN_SENTENCE &&
			(value.marked || code_is_sentence(&scan->context->program, value.number));
	}
	return complete;
}

/* A string of the program's own class, made of a text. One stands for all that the throw makes. */
static void note_temporary(struct lead_scan *scan, const struct site *site)
{
	struct lead *lead = &scan->throwing;

	if (lead->step_count != 1 || site->args[0].kind != VALUE_LOCAL || site->written != 3 ||
	    !text_length(scan, site->args[1]))
		return;
	lead->steps[lead->step_count++] = (struct step){
		STEP_CALL, site->target, { { ARGUMENT_SCRATCH }, { ARGUMENT_TEXT } }
	};
	lead->has_message = true;
}

/* A throw is: allocate, construct, perhaps set the object's first word, and __cxa_throw. */
static bool follow_throw(struct lead_scan *scan, const struct site *site)
{
	struct program *program = &scan->context->program;
	bool in_cxx = program_role(program, site->target) == MODULE_CXX;
	bool on_object =
		site->args[0].kind == VALUE_RESULT && site->args[0].number == scan->allocator;
	struct lead *lead = &scan->throwing;
	bool sentence = false;

	if (in_cxx && program_is_named(program, site->target, allocators)) {
		*lead = (struct lead){ LEAD_THROW, .subject = site->insn->at };
		scan->allocator = site->target;
		lead->step_count = copy_call(scan, site, lead, 0, &sentence);
		return true;
	}
	note_temporary(scan, site);
	if (!lead->step_count || !on_object || lead->step_count + 2 > PLAN_MAX_STEPS)
		return false;
	if (value_is_known(site->stored))
		lead->steps[lead->step_count++] =
			(struct step){ STEP_STORE, .args = { { ARGUMENT_RESULT },
							     { .number = site->stored.number } } };
	if (!copy_call(scan, site, lead, 0, &sentence)) {
		lead->step_count = 0;
	} else if (in_cxx && program_is_named(program, site->target, throwers)) {
		/* An object that nothing was seen to construct would be thrown raw. */
		if (lead->step_count > 2U + has_temporary(lead))
			add(scan, lead);
		lead->step_count = 0;
	}
	return true;
}

static void note_callee(struct lead_scan *scan, const struct site *site)
{
	struct value first = site->args[0];

	if (scan->reach == REACH_STACK && scan->callee_count < MAX_CALLEES &&
	    !(*table_slot(&scan->context->scanned, site->target | CALLED))++)
		scan->callees[scan->callee_count++] =
			(struct callee){ site->target,
					 first.kind == VALUE_LIVE ? first : (struct value){ 0 } };
}

/* Whether @site is passed what the call before it gave, such as a string or an error's class. */
static bool is_fed(const struct lead *feeder, const struct site *site)
{
	for (int i = 0; site->after_call && feeder->step_count && i < ARCH_ARGUMENTS; i++)
		if (site->written & 1U << i && site->args[i].kind == VALUE_RESULT &&
		    site->args[i].number == feeder->subject)
			return feeder->step_count < PLAN_MAX_STEPS;
	return false;
}

/* A text that is no sentence may be a name to look up, and must stay as it is. */
static void keep_as_feeder(struct lead_scan *scan, const struct site *site, const struct lead *lead,
			   bool sentence)
{
	struct step *step = &scan->feeder.steps[lead->step_count - 1];

	scan->feeder = *lead;
	scan->feeder.has_message = sentence;
	for (int i = 0; !sentence && i < ARCH_ARGUMENTS; i++)
		if (step->args[i].kind != ARGUMENT_RESULT)
			step->args[i] = (struct argument){ .number = site->args[i].number };
}

static bool is_coded(const struct lead_scan *scan, const struct site *site)
{
	return scan->reach == REACH_STACK && site->args[0].kind == VALUE_CONSTANT &&
	       site->args[0].number - 1 < MAX_CODE;
}

static void found(void *data, const struct site *site)
{
	struct lead_scan *scan = data;
	struct lead lead = is_fed(&scan->feeder, site) ? scan->feeder : (struct lead){ 0 };
	uint64_t plain_call = site->after_call ? scan->plain_call : 0;
	bool sentence = lead.has_message, complete;
	const struct lead *added = NULL;

	/* What makes a string of a sentence reports nothing. */
	scan->leads.mention_count -= lead.step_count && scan->feeder_mentioned;
	scan->plain_call = scan->feeder.step_count = scan->feeder_mentioned = 0;
	if (!site->target || follow_throw(scan, site) ||
	    program_role(&scan->context->program, site->target) != MODULE_PROGRAM)
		return;
	lead.kind = site->final ? LEAD_RAISER : LEAD_REPORTER;
	lead.subject = site->target;
	/* A call with no arguments just before a raiser is its clean-up. */
	if (site->final && plain_call && !lead.step_count)
		lead.steps[lead.step_count++] = (struct step){ STEP_CALL, plain_call };
	complete = copy_call(scan, site, &lead, lead.step_count - 1, &sentence);
	if (complete && (site->final || sentence))
		added = add(scan, &lead);
	if (site->final)
		return;
	if (!lead.has_message && is_coded(scan, site)) {
		struct lead coded = lead;

		coded.kind = LEAD_CODED;
		add(scan, &coded);
	}
	if (complete)
		keep_as_feeder(scan, site, &lead, sentence);
	scan->feeder_mentioned = sentence && mention(scan, added, site);
	note_callee(scan, site);
	scan->plain_call = site->written ? 0 : site->target;
}

static void scan_function(struct lead_scan *scan, uint64_t address, const uint64_t *live,
			  unsigned int *budget)
{
	struct site_scan sites = {
		&scan->context->program,
		live,
		scan->first_argument,
		&scan->context->scanned,
		budget,
		found,
		scan,
	};

	scan->throwing.step_count = 0;
	sites_scan(&sites, address);
}

const struct leads *leads_of_frame(struct context *context, unsigned int index)
{
	const struct frame *frame = context_frame(context, index);
	struct lead_scan *scan = context->leads;

	if (!scan) {
		scan = context->leads = program_alloc(&context->program, sizeof(*scan));
		scan->context = context;
		scan->budget = NEAR_BUDGET;
	}
	if (scan->reach != REACH_STACK || context_in_runtime(context, index) ||
	    !program_module(&context->program, frame_site(frame)))
		return &scan->leads;
	scan->frame = index;
	scan->function = frame_function(&context->program, frame) ?: frame_pc(frame);
	scan->weight = 2 + MAX_WEIGHT - MIN(index - context->first, MAX_WEIGHT);
	scan_function(scan, scan->function, frame->regs, &scan->budget);
	return &scan->leads;
}

static void scan_callees(struct lead_scan *scan)
{
	unsigned int budget = FAR_BUDGET;

	scan->reach = REACH_CALLEES;
	scan->function = 0;
	scan->weight = 1;
	for (unsigned int i = 0; i < scan->callee_count && budget; i++) {
		scan->first_argument = scan->callees[i].first_argument;
		scan_function(scan, scan->callees[i].address, NULL, &budget);
	}
}

/* The pointer that the frames pass on most often, as an interpreter does its state. */
static struct value find_state(struct lead_scan *scan)
{
	struct value state = { 0 };
	struct table counts = { 0 };
	uint64_t most = 0;

	for (unsigned int i = 0; i < scan->callee_count; i++) {
		struct value first = scan->callees[i].first_argument;

		if (first.kind && program_is_data(&scan->context->program, first.number) &&
		    ++*table_slot(&counts, first.number) > most) {
			most++;
			state = first;
		}
	}
	table_deinit(&counts);
	return state;
}

static void scan_around(struct lead_scan *scan, const struct mapping *code, uint64_t address)
{
	uint64_t end = MIN(code->end, address + MODULE_WINDOW);
	unsigned int budget = MODULE_BUDGET;
	struct function function;

	for (uint64_t at = MAX(code->start + MODULE_WINDOW, address) - MODULE_WINDOW;
	     at < end && budget;) {
		if (program_function(&scan->context->program, at, &function)) {
			scan_function(scan, at, NULL, &budget);
			at = function.end;
		} else {
			at = (at | (FUNCTION_ALIGN - 1)) + 1;
		}
	}
}

static void scan_modules(struct lead_scan *scan)
{
	struct context *context = scan->context;
	struct table seen = { 0 };

	scan->reach = REACH_MODULE;
	scan->first_argument = find_state(scan);
	for (unsigned int i = context->first; i < context->stack.count && seen.count < MAX_MODULES;
	     i++) {
		uint64_t site = frame_site(context_frame(context, i));
		const struct module *module = program_module(&context->program, site);

		if (module && module->role == MODULE_PROGRAM &&
		    !(*table_slot(&seen, (uint64_t)module))++)
			scan_around(scan, module->code, site);
	}
	table_deinit(&seen);
}

const struct leads *leads_of(struct context *context, enum reach reach)
{
	const struct leads *leads = leads_of_frame(context, context->first);

	for (unsigned int i = context->first; i < context->stack.count; i++)
		leads_of_frame(context, i);
	if (reach >= REACH_CALLEES && context->leads->reach < REACH_CALLEES)
		scan_callees(context->leads);
	if (reach > context->leads->reach)
		scan_modules(context->leads);
	return leads;
}

struct candidate lead_candidate(const struct lead *lead, enum strategy strategy, enum way way)
{
	struct candidate candidate = { strategy, way, .subject = lead->subject,
				       .has_message = lead->has_message };

	memcpy(candidate.plan.steps, lead->steps, sizeof(lead->steps));
	candidate.plan.step_count = lead->step_count;
	return candidate;
}
