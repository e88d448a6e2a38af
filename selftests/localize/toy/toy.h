/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A small JIT with bugs that can be switched on. Its language is the part of JavaScript that has
 * one function of one expression, with every number a wrapping 32-bit integer:
 *
 *	function f(a, b) { return a - b < 0 ? a : b; }
 *	console.log(f(1, 2));
 *	while (0);
 */
#ifndef TOY_H
#define TOY_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_INPUTS 3
#define MAX_NODES 256
#define MAX_PARAMETERS 4

enum kind {
	CONSTANT,
	PARAMETER,
	ADD,
	SUB,
	MUL,
	DIV,
	AND,
	OR,
	XOR,
	SHL,
	SAR,
	SHR,
	LESS,
	EQUAL,
	SELECT
};

struct op {
	enum kind kind;
	const char *name;
};

struct range {
	double least, most;
};

/* toy.profile describes these two. */
struct node {
	const struct op *op;
	const struct range *type;
	uint32_t id, count;
	struct node *inputs[MAX_INPUTS];
	int32_t value;
};

struct instruction {
	uint32_t opcode, count;
	uint64_t operands[1 + MAX_INPUTS]; /* the result first */
};

extern const struct op ops[];

/* Whether the bug of this name is switched on. */
bool planted(const char *bug);
_Noreturn void reject(const char *why);

void graph_reset(void);
struct node *graph_new(enum kind kind, int32_t value, struct node *a, struct node *b,
		       struct node *c);
void graph_set_input(struct node *node, unsigned int index, struct node *input);
int32_t interpret(const struct node *node, const int32_t *arguments);

struct node *opt_run(struct node *root);

typedef int32_t compiled(const int32_t *arguments);
compiled *back_compile(struct node *root);

/* Calls @call for each call of the program's function. */
void run_program(const char *source, int32_t (*call)(struct node *body, const int32_t *arguments));

#endif
