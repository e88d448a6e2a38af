/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the compiler did for one test: the optimiser's graph and the back end's instructions, each
 * with the history of its changes, and which of the compiler's blocks of code ran. Nothing is ever
 * taken out of a model. Strings are interned, so they are compared as pointers.
 */
#ifndef LOCALIZE_MODEL_H
#define LOCALIZE_MODEL_H

#include "localize/profile.h"
#include "localize/record.h"

/* A function of the compiler. Overloads and the optimiser's clones of it are one. */
struct function {
	const char *name;
	double weight;
	bool helper; /* it changes what its caller tells it to */
};

/* What the models of one engine share. */
struct compiler {
	const struct profile *profile;
	GPtrArray *opcode_names; /* of instructions, where the trace has only numbers */
	GHashTable *by_symbol, *by_name; /* struct function */
};

struct frame {
	struct function *function;
	const struct frame *caller;
};

/* A node or an instruction. The fields describe its last state. */
struct object {
	enum group group;
	unsigned int index; /* its order of creation, in model.objects */
	unsigned int graph, id; /* the engine's own number for a node; an instruction's order */
	const struct object
		*origin; /* the node that the compiler was working on when it made this */
	const char *opcode, *type;
	uint64_t raw_opcode;
	GArray *slots; /* struct value */
	unsigned int uses;
	int removal; /* the change that took a node's last use, or -1 */
};

/* An input, which is a node or empty, or an operand. */
struct value {
	struct object *node;
	const char *text; /* the node's opcode at the time, or the operand in full */
	const char *kind; /* the same, without what differs between two like programs */
};

enum change_kind {
	CHANGE_CREATE,
	CHANGE_OPCODE,
	CHANGE_TYPE,
	CHANGE_ADD, /* these three are of a slot */
	CHANGE_REPLACE,
	CHANGE_REMOVE,
};

struct change {
	enum change_kind kind;
	struct object *object;
	const char *opcode; /* the object's, before the change */
	unsigned int slot;
	struct value before, after;
	bool initial; /* part of the state that the object was made with */
	const struct frame *frame;
};

/* The first run of a block of the compiler's code. */
struct visit {
	const struct frame *frame;
	uint64_t block;
	struct object *subject; /* the node being worked on, if any */
	const char *opcode; /* the subject's, at the time */
	unsigned int time; /* how many changes came before */
};

struct model {
	GPtrArray *objects, *frames;
	GArray *changes, *visits;
	unsigned int counts[GROUP_COUNT];
};

void compiler_init(struct compiler *compiler, const struct profile *profile, GPtrArray *opcodes);

struct model *model_replay(struct compiler *compiler, const void *trace, size_t size,
			   GError **error);
void model_free(struct model *model);

static inline const struct change *model_change(const struct model *model, unsigned int time)
{
	return &g_array_index(model->changes, struct change, time);
}

static inline const struct visit *model_visit(const struct model *model, unsigned int index)
{
	return &g_array_index(model->visits, struct visit, index);
}

/* The innermost function of a stack that is no helper, or failing that its innermost. */
const struct frame *frame_decider(const struct frame *frame);

/* Such as #12 for a node, #1.12 for one of the second graph, and @3 for an instruction. */
char *object_label(const struct object *object);
/* Such as: changed input 0 of Int32LessThan #12 from Int32Sub #9 to Parameter #2 */
char *change_describe(const struct change *change);

#endif
