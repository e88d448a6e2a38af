// SPDX-License-Identifier: GPL-2.0-only
/* Infers a range for each node, and rewrites the graph from its leaves up. */
#include <math.h>
#include <stddef.h>

#include "toy.h"

static const struct range any = { INT32_MIN, INT32_MAX };
static struct range ranges[MAX_NODES];

static bool is_constant(const struct node *node, int32_t value)
{
	return node->op->kind == CONSTANT && node->value == value;
}

static struct range opt_type_add(struct range a, struct range b)
{
	struct range sum = { a.least + b.least, a.most + b.most };

	return sum.least < any.least || sum.most > any.most ? any : sum;
}

static struct range opt_type_and(struct range a, struct range b)
{
	if (a.least >= 0)
		return (struct range){ 0, a.most };
	if (b.least >= 0)
		return (struct range){ 0, b.most };
	return any;
}

static struct range opt_type_shr(struct range a, struct range b)
{
	if (b.least < 0 || b.most > 31)
		return any;
	/* A shift by 0 keeps the sign bit. */
	if (b.least == 0 && !planted("type"))
		return any;
	return (struct range){ 0, fmin(UINT32_MAX >> (int)b.least, any.most) };
}

static struct range opt_type(const struct node *node)
{
	switch (node->op->kind) {
	case CONSTANT:
		return (struct range){ node->value, node->value };
	case ADD:
		return opt_type_add(*node->inputs[0]->type, *node->inputs[1]->type);
	case AND:
		return opt_type_and(*node->inputs[0]->type, *node->inputs[1]->type);
	case SHR:
		return opt_type_shr(*node->inputs[0]->type, *node->inputs[1]->type);
	case LESS:
	case EQUAL:
		return (struct range){ 0, 1 };
	default:
		return any;
	}
}

static struct node *opt_set_type(struct node *node)
{
	ranges[node->id] = opt_type(node);
	node->type = &ranges[node->id];
	return node;
}

static struct node *opt_constant(int32_t value)
{
	return opt_set_type(graph_new(CONSTANT, value, NULL, NULL, NULL));
}

static struct node *opt_reduce_less(struct node *node)
{
	struct node *left = node->inputs[0], *right = node->inputs[1];

	if (left->type->most < right->type->least)
		return opt_constant(1);
	if (left->type->least >= right->type->most)
		return opt_constant(0);
	/* The subtraction may wrap. */
	if (left->op->kind == SUB && is_constant(right, 0) && planted("rewrite")) {
		graph_set_input(node, 0, left->inputs[0]);
		graph_set_input(node, 1, left->inputs[1]);
	}
	return node;
}

static struct node *opt_reduce_mul(struct node *node)
{
	const struct node *right = node->inputs[1];

	if (right->op->kind == CONSTANT && __builtin_popcount(right->value) == 1) {
		graph_set_input(node, 1, opt_constant(__builtin_ctz(right->value)));
		node->op = &ops[SHL];
	}
	return node;
}

static struct node *opt_reduce_identity(struct node *node)
{
	return is_constant(node->inputs[1], 0) ? node->inputs[0] : node;
}

static struct node *opt_reduce_select(struct node *node)
{
	const struct node *test = node->inputs[0];

	return test->op->kind == CONSTANT ? node->inputs[test->value ? 1 : 2] : node;
}

struct node *opt_run(struct node *node)
{
	static struct node *(*const reducers[SELECT + 1])(struct node * node) = {
		[ADD] = opt_reduce_identity,  [SUB] = opt_reduce_identity,
		[OR] = opt_reduce_identity,   [XOR] = opt_reduce_identity,
		[MUL] = opt_reduce_mul,	      [LESS] = opt_reduce_less,
		[SELECT] = opt_reduce_select,
	};
	bool constant = node->count;

	for (uint32_t i = 0; i < node->count; i++) {
		graph_set_input(node, i, opt_run(node->inputs[i]));
		constant &= node->inputs[i]->op->kind == CONSTANT;
	}
	if (constant)
		return opt_constant(interpret(node, NULL));
	opt_set_type(node);
	return reducers[node->op->kind] ? reducers[node->op->kind](node) : node;
}
