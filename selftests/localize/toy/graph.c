// SPDX-License-Identifier: GPL-2.0-only
#include "toy.h"

const struct op ops[] = {
	{ CONSTANT, "Constant" }, { PARAMETER, "Parameter" },
	{ ADD, "Add" },		  { SUB, "Sub" },
	{ MUL, "Mul" },		  { DIV, "Div" },
	{ AND, "And" },		  { OR, "Or" },
	{ XOR, "Xor" },		  { SHL, "Shl" },
	{ SAR, "Sar" },		  { SHR, "Shr" },
	{ LESS, "Less" },	  { EQUAL, "Equal" },
	{ SELECT, "Select" },
};

static struct node nodes[MAX_NODES];
static uint32_t count;

void graph_reset(void)
{
	count = 0;
}

struct node *graph_new(enum kind kind, int32_t value, struct node *a, struct node *b,
		       struct node *c)
{
	if (count == MAX_NODES)
		reject("room for nodes");
	nodes[count] = (struct node){ &ops[kind], 0, count, !!a + !!b + !!c, { a, b, c }, value };
	return &nodes[count++];
}

void graph_set_input(struct node *node, unsigned int index, struct node *input)
{
	node->inputs[index] = input;
}

int32_t interpret(const struct node *node, const int32_t *arguments)
{
	int64_t in[MAX_INPUTS] = {};

	for (uint32_t i = 0; i < node->count; i++)
		in[i] = interpret(node->inputs[i], arguments);
	switch (node->op->kind) {
	case CONSTANT:
		return node->value;
	case PARAMETER:
		return arguments ? arguments[node->value] : 0;
	case ADD:
		return in[0] + in[1];
	case SUB:
		return in[0] - in[1];
	case MUL:
		return in[0] * in[1];
	case DIV:
		return in[1] ? in[0] / in[1] : 0;
	case AND:
		return in[0] & in[1];
	case OR:
		return in[0] | in[1];
	case XOR:
		return in[0] ^ in[1];
	case SHL:
		return (uint32_t)in[0] << (in[1] & 31);
	case SAR:
		return in[0] >> (in[1] & 31);
	case SHR:
		return (uint32_t)in[0] >> (in[1] & 31);
	case LESS:
		return in[0] < in[1];
	case EQUAL:
		return in[0] == in[1];
	default:
		return in[0] ? in[1] : in[2];
	}
}
