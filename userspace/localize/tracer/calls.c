// SPDX-License-Identifier: GPL-2.0-only
/*
 * A shadow of the call stack, holding only the compiler's functions. Unlike unwinding, it costs
 * nothing at a write, and it keeps a function that left by a tail call, which is often the one
 * that decided.
 */
#include "tracer.h"

#include <pub_tool_deduppoolalloc.h>

#define MAX_DEPTH 1024
#define MAX_SYMBOL 1024
#define JMP_NEAR 0xe9
#define JMP_SHORT 0xeb

struct function {
	VgHashNode node; /* keyed by the address of its pooled symbol */
	UWord test;
	UInt number;
};

struct block {
	VgHashNode node; /* keyed by its address */
	struct function *function;
	UWord offset;
	UWord test;
	Bool only_jumps;
};

/* One path through the call tree, as the trace knows it. */
struct path {
	VgHashNode node; /* keyed by the caller's number and the function's */
	UInt number;
};

struct frame {
	struct function *function;
	Addr sp, return_address;
	Bool only_jumps;
	UInt subject;
	UInt number; /* 0 until a record needs it */
};

struct stack {
	UInt depth;
	struct frame frames[MAX_DEPTH];
};

static VgHashTable *functions, *blocks, *paths;
static DedupPoolAlloc *symbols;
static UInt function_count;
static struct stack **stacks;

static void *find_or_add(VgHashTable *table, UWord key, SizeT size)
{
	VgHashNode *node = VG_(HT_lookup)(table, key);

	if (!node) {
		node = VG_(calloc)("calls", 1, size);
		node->key = key;
		VG_(HT_add_node)(table, node);
	}
	return node;
}

/* Whether the code at @address is a jump, at most behind a frame that is made and unmade. */
static Bool only_jumps(Addr address)
{
	static const HChar *const preludes[] = { "\xf3\x0f\x1e\xfa", "\x55\x48\x89\xe5\x5d" };
	const HChar *code = client_pointer(address);

	for (UInt i = 0; i < sizeof(preludes) / sizeof(*preludes); i++)
		if (!VG_(strncmp)(code, preludes[i], VG_(strlen)(preludes[i])))
			code += VG_(strlen)(preludes[i]);
	return (UChar)*code == JMP_NEAR || (UChar)*code == JMP_SHORT;
}

struct block *calls_block(const HChar *symbol, Addr address, UWord offset)
{
	const HChar *pooled = VG_(allocEltDedupPA)(symbols, VG_(strlen)(symbol) + 1, symbol);
	struct block *block = find_or_add(blocks, address, sizeof(*block));

	block->function = find_or_add(functions, (UWord)pooled, sizeof(struct function));
	block->offset = offset;
	block->only_jumps = only_jumps(address);
	return block;
}

static struct stack *current_stack(void)
{
	struct stack **stack = &stacks[VG_(get_running_tid)()];

	if (!*stack)
		*stack = VG_(calloc)("stack", 1, sizeof(**stack));
	return *stack;
}

static UInt function_number(struct function *function)
{
	const HChar *symbol = (const HChar *)function->node.key;

	if (function->test != current_test) {
		SizeT length = VG_MIN(VG_(strlen)(symbol), MAX_SYMBOL);

		function->test = current_test;
		function->number = ++function_count;
		output_record((struct record){ RECORD_FUNCTION, length }, symbol);
	}
	return function->number;
}

static UInt frame_number(struct stack *stack, UInt depth)
{
	struct frame *frame;
	struct path *path;
	UInt caller, function;

	if (!depth)
		return 0;
	frame = &stack->frames[depth - 1];
	if (frame->number)
		return frame->number;
	caller = frame_number(stack, depth - 1);
	function = function_number(frame->function);
	path = find_or_add(paths, (UWord)caller << 32 | function, sizeof(*path));
	if (!path->number) {
		path->number = VG_(HT_count_nodes)(paths);
		output_record((struct record){ RECORD_FRAME, 0, caller, .index = function }, NULL);
	}
	frame->number = path->number;
	return frame->number;
}

UInt calls_frame(void)
{
	struct stack *stack = current_stack();

	return frame_number(stack, stack->depth);
}

UInt calls_subject(void)
{
	struct stack *stack = current_stack();

	return stack->depth ? stack->frames[stack->depth - 1].subject : 0;
}

void calls_unwind(Addr sp)
{
	struct stack *stack = current_stack();

	while (stack->depth && stack->frames[stack->depth - 1].sp < sp) {
		objects_settle();
		stack->depth--;
	}
}

static void visit(struct block *block)
{
	if (block->test == current_test)
		return;
	block->test = current_test;
	output_record((struct record){ RECORD_VISIT, 0, calls_frame(), calls_subject(),
				       .value = block->offset },
		      NULL);
}

void calls_on_block(struct block *block, Addr sp)
{
	calls_unwind(sp);
	visit(block);
}

/*
 * A function that returned to code outside the compiler left its frame here. Such a frame shows
 * by its return address having been overwritten, or by the same call being made again.
 */
static Bool is_stale(const struct frame *frame, const struct frame *next)
{
	return *(Addr *)client_pointer(frame->sp) != frame->return_address ||
	       (frame->sp == next->sp && frame->function == next->function);
}

void calls_on_entry(struct block *block, Addr sp, UWord arg0, UWord arg1, UWord arg2)
{
	struct frame frame = { block->function, sp, *(Addr *)client_pointer(sp),
			       block->only_jumps };
	struct stack *stack = current_stack();
	struct frame *top;

	objects_settle();
	calls_unwind(sp);
	while (stack->depth && is_stale(&stack->frames[stack->depth - 1], &frame))
		stack->depth--;
	/*
	 * Registers past a function's last argument hold leftovers, so the third is believed only
	 * if no caller has a subject.
	 */
	frame.subject = objects_node_at(arg0) ?: objects_node_at(arg1);
	frame.subject = frame.subject ?: calls_subject() ?: objects_node_at(arg2);
	/* GCC folds a function into a jump to another with the same code. The name is the first's. */
	top = stack->depth ? &stack->frames[stack->depth - 1] : NULL;
	if (top && top->only_jumps && top->sp == sp)
		top->only_jumps = frame.only_jumps;
	else if (stack->depth < MAX_DEPTH)
		stack->frames[stack->depth++] = frame;
	visit(block);
}

void calls_reset(void)
{
	if (!stacks) {
		stacks = VG_(calloc)("stacks", VG_N_THREADS, sizeof(*stacks));
		symbols = VG_(newDedupPA)(1 << 16, 1, VG_(malloc), "symbols", VG_(free));
		functions = VG_(HT_construct)("functions");
		blocks = VG_(HT_construct)("blocks");
	} else {
		VG_(HT_destruct)(paths, VG_(free));
	}
	paths = VG_(HT_construct)("paths");
	function_count = 0;
	for (UInt thread = 0; thread < VG_N_THREADS; thread++)
		if (stacks[thread])
			stacks[thread]->depth = 0;
}
