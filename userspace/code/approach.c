// SPDX-License-Identifier: GPL-2.0-only
#include "code/approach.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "code/code.h"
#include "code/exits.h"
#include "code/flow.h"

enum {
	MAX_FUNCTION = 512 << 10, /* bytes */
	MAX_STRETCH = 256, /* instructions */
};

struct node {
	uint64_t at;
	unsigned int first_jump, next_jump; /* the list of those that jump here; 0 ends it */
	bool calls, falls_through, moves_stack;
};

/* A function's instructions in their order, from index 1. */
struct graph {
	struct node *nodes;
	unsigned int count; /* with the unused first */
	struct table index; /* by address */
};

struct stretch {
	unsigned int nodes[MAX_STRETCH];
	unsigned int count, calls;
	bool open; /* it can be entered from elsewhere, moves the sp, or is too long to tell */
};

static void graph_init(struct graph *graph, struct program *program,
		       const struct function *function)
{
	struct table jumps = { 0 }; /* the first of each list, by its target */
	unsigned int count = 1;
	struct insn insn;

	*graph =
		(struct graph){ xcalloc(function->end - function->start + 1, sizeof(struct node)) };
	for (uint64_t at = function->start; at < function->end && code_decode(program, at, &insn);
	     at = insn.next, count++) {
		struct node *node = &graph->nodes[count];

		*table_slot(&graph->index, at) = count;
		node->at = at;
		node->calls = insn.op == OP_CALL;
		node->moves_stack = !node->calls && (insn.writes & 1UL << arch.sp ||
						     insn.op == OP_PUSH || insn.op == OP_POP);
		node->falls_through = insn.op != OP_JUMP && insn.op < OP_RETURN;
		if ((insn.op == OP_JUMP || insn.op == OP_BRANCH) &&
		    insn.to.kind == OPERAND_CONSTANT) {
			node->next_jump = table_get(&jumps, insn.to.value);
			*table_slot(&jumps, insn.to.value) = count;
		}
		/* Padding is no way into what follows it. */
		if (insn.op == OP_NOP && count > 1 && !node[-1].falls_through)
			node->falls_through = table_get(&jumps, at);
	}
	graph->count = count;
	while (--count)
		graph->nodes[count].first_jump = table_get(&jumps, graph->nodes[count].at);
	table_deinit(&jumps);
}

static void stretch_add(struct stretch *stretch, unsigned int node)
{
	for (unsigned int i = 0; i < stretch->count; i++)
		if (stretch->nodes[i] == node)
			return;
	if (stretch->count == MAX_STRETCH)
		stretch->open = true;
	else
		stretch->nodes[stretch->count++] = node;
}

/* All that leads to @call, back to @entry. */
static void walk_back(const struct graph *graph, unsigned int call, unsigned int entry,
		      struct stretch *stretch)
{
	*stretch = (struct stretch){ { call }, 1 };
	for (unsigned int i = 0; i < stretch->count; i++) {
		unsigned int index = stretch->nodes[i];
		const struct node *node = &graph->nodes[index];

		stretch->calls += node->calls;
		stretch->open |= node->moves_stack;
		if (index == entry)
			continue;
		/* The function's start, or a case of a switch. */
		stretch->open |= !node[-1].falls_through && !node->first_jump;
		if (node[-1].falls_through)
			stretch_add(stretch, index - 1);
		for (unsigned int from = node->first_jump; from;
		     from = graph->nodes[from].next_jump)
			stretch_add(stretch, from);
	}
}

static bool goes_on(struct program *program, const struct node *node)
{
	struct insn call;

	return node->falls_through && !(node->calls && code_decode(program, node->at, &call) &&
					call_is_final(program, &call));
}

/* Whether @entry is in the loop, where a round that has come to @call or to @site goes on to it. */
static bool is_in_loop(struct program *program, const struct graph *graph, unsigned int entry,
		       unsigned int call, unsigned int site)
{
	unsigned int *queue = xmalloc(graph->count * sizeof(*queue)), count = 0;
	bool *seen = xcalloc(graph->count, sizeof(*seen)), found = false;

	queue[count++] = entry;
	seen[entry] = true;
	for (unsigned int i = 0; i < count && !found; i++) {
		unsigned int index = queue[i];
		const struct node *node = &graph->nodes[index];

		found = index == call || index == site;
		if (!seen[index - 1] && goes_on(program, node - 1))
			seen[queue[count++] = index - 1] = true;
		for (unsigned int from = node->first_jump; from;
		     from = graph->nodes[from].next_jump)
			if (!seen[from])
				seen[queue[count++] = from] = true;
	}
	free(seen);
	free(queue);
	return found;
}

/*
 * After a jump or a call little is left in the registers, unless it is that call's result. A cold
 * part of a function is jumped to as well.
 */
static bool can_enter(struct program *program, const struct node *node)
{
	struct flow flow;

	if (node->first_jump || !node[-1].at)
		return true;
	if (!node[-1].calls)
		return false;
	flow = flow_after(program, node->at, -1, constant(0));
	return !flow.used && !flow.tested;
}

unsigned int approach_entries(struct program *program, uint64_t call, uint64_t site,
			      uint64_t entries[APPROACH_MAX_ENTRIES])
{
	unsigned int count = 0, calls = 0, last, faulted = 0;
	struct stretch all, part;
	struct function function;
	struct graph graph;

	if (!program_function(program, call, &function) ||
	    function.end - function.start > MAX_FUNCTION)
		return 0;
	graph_init(&graph, program, &function);
	last = table_get(&graph.index, call);
	for (uint64_t at = site; !faulted && at >= function.start && at < function.end; at--)
		faulted = table_get(&graph.index, at);
	all.count = 0;
	if (last)
		walk_back(&graph, last, 0, &all);
	for (unsigned int i = 0; i < all.count; i++) {
		const struct node *node = &graph.nodes[all.nodes[i]];

		walk_back(&graph, last, all.nodes[i], &part);
		if (part.open || !can_enter(program, node) ||
		    !is_in_loop(program, &graph, all.nodes[i], last, faulted))
			continue;
		if (part.calls > calls && count == APPROACH_MAX_ENTRIES)
			break;
		count += part.calls > calls;
		calls = part.calls;
		entries[count - 1] = node->at;
	}
	table_deinit(&graph.index);
	free(graph.nodes);
	return count;
}
