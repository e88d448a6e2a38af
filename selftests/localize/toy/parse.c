// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "toy.h"

/* A sign stands before those that it begins with. */
static const struct {
	const char *sign;
	int precedence;
	enum kind kind;
	bool swapped;
} binaries[] = {
	{ ">>>", 6, SHR }, { ">>", 6, SAR }, { "<<", 6, SHL },	     { "==", 4, EQUAL },
	{ "<", 5, LESS },  { "|", 1, OR },   { ">", 5, LESS, true }, { "^", 2, XOR },
	{ "&", 3, AND },   { "+", 7, ADD },  { "-", 7, SUB },	     { "*", 8, MUL },
	{ "/", 8, DIV },
};

static const char *at;

static bool peek(const char *word)
{
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (strncmp(at, "//", 2))
			return !strncmp(at, word, strlen(word));
		at += strcspn(at, "\n");
	}
}

static bool accept(const char *word)
{
	bool found = peek(word);

	at += found ? strlen(word) : 0;
	return found;
}

static void expect(const char *word)
{
	if (!accept(word))
		reject(word);
}

static struct node *parse_expression(void);

static struct node *parse_operand(void)
{
	struct node *node;
	char *end;

	if (accept("(")) {
		node = parse_expression();
		expect(")");
		return node;
	}
	if (*at >= 'a' && *at < 'a' + MAX_PARAMETERS)
		return graph_new(PARAMETER, *at++ - 'a', NULL, NULL, NULL);
	node = graph_new(CONSTANT, strtoll(at, &end, 0), NULL, NULL, NULL);
	if (end == at)
		reject("an operand");
	at = end;
	return node;
}

static struct node *parse_binary(int precedence)
{
	const size_t count = sizeof(binaries) / sizeof(*binaries);
	struct node *left = parse_operand(), *right;

	for (;;) {
		size_t i = 0;

		while (i < count && !peek(binaries[i].sign))
			i++;
		if (i == count || binaries[i].precedence < precedence)
			return left;
		expect(binaries[i].sign);
		right = parse_binary(binaries[i].precedence + 1);
		left = binaries[i].swapped ? graph_new(binaries[i].kind, 0, right, left, NULL) :
					     graph_new(binaries[i].kind, 0, left, right, NULL);
	}
}

static struct node *parse_expression(void)
{
	struct node *test = parse_binary(0), *yes;

	if (!accept("?"))
		return test;
	yes = parse_expression();
	expect(":");
	return graph_new(SELECT, 0, test, yes, parse_expression());
}

static struct node *parse_function(void)
{
	struct node *body;

	expect("function f(");
	at += strspn(at, "abcd, ");
	expect(")");
	expect("{");
	expect("return");
	body = parse_expression();
	expect(";");
	expect("}");
	return body;
}

void run_program(const char *source, int32_t (*call)(struct node *body, const int32_t *arguments))
{
	struct node *body;

	at = source;
	graph_reset();
	body = parse_function();
	while (peek("") && *at) {
		int32_t arguments[MAX_PARAMETERS] = {};
		int count = 0;

		if (accept("while")) {
			for (volatile int32_t forever = interpret(parse_operand(), NULL); forever;)
				continue;
		} else if (accept("console.log(f(")) {
			do
				arguments[count++] = interpret(parse_expression(), NULL);
			while (count < MAX_PARAMETERS && accept(","));
			expect("))");
			printf("%d\n", call(body, arguments));
		}
		expect(";");
	}
}
