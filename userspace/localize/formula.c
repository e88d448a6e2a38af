// SPDX-License-Identifier: GPL-2.0-only
#include "localize/formula.h"

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum operation {
	NUMBER,
	VARIABLE,
	LOAD,
	CHOICE,
	OR,
	AND,
	EQUAL,
	LEFT,
	RIGHT,
	ADD,
	SUB,
	MUL
};

static const struct {
	const char *sign;
	enum operation operation;
	int precedence;
} binaries[] = {
	{ "|", OR, 1 },	    { "&", AND, 2 }, { "==", EQUAL, 3 }, { "<<", LEFT, 4 },
	{ ">>", RIGHT, 4 }, { "+", ADD, 5 }, { "-", SUB, 5 },	 { "*", MUL, 6 },
};
static const char *const variables[VAR_COUNT] = {
	"self", "value", "result", "arg0", "arg1", "arg2",
};
static const char *const loads[] = { "u8[", "u16[", "u32[", "u64[" };

struct parser {
	struct formula *formula;
	const char *at;
	unsigned int depth;
	bool failed;
};

static bool accept(struct parser *parser, const char *word)
{
	size_t length = 0;

	if (parser->failed)
		return false;
	while (*parser->at == ' ' || *parser->at == '\t')
		parser->at++;
	for (; word[length]; length++)
		if (parser->at[length] != word[length])
			return false;
	parser->at += length;
	return true;
}

static void expect(struct parser *parser, const char *word)
{
	parser->failed = !accept(parser, word);
}

/* A term follows its operands, so the last term is the whole formula. */
static uint8_t add(struct parser *parser, struct formula_term term)
{
	struct formula *formula = parser->formula;

	parser->failed |= formula->count == FORMULA_MAX_TERMS;
	if (parser->failed)
		return 0;
	formula->terms[formula->count] = term;
	return formula->count++;
}

static uint8_t parse_number(struct parser *parser)
{
	unsigned int base = accept(parser, "0x") ? 16 : 10;
	const char *first = parser->at;
	uint64_t number = 0;

	for (;; parser->at++) {
		unsigned int decimal = *parser->at - '0', letter = (*parser->at | ' ') - 'a';
		unsigned int digit = decimal < 10 ? decimal : letter < 6 ? letter + 10 : base;

		if (digit >= base || number > (UINT64_MAX - digit) / base)
			break;
		number = number * base + digit;
	}
	parser->failed |= parser->at == first;
	return add(parser, (struct formula_term){ NUMBER, .number = number });
}

static uint8_t parse_choice(struct parser *parser);

static uint8_t parse_operand(struct parser *parser)
{
	uint8_t inner;

	if (accept(parser, "(")) {
		inner = parse_choice(parser);
		expect(parser, ")");
		return inner;
	}
	for (size_t i = 0; i < COUNT(loads); i++) {
		if (!accept(parser, loads[i]))
			continue;
		inner = parse_choice(parser);
		expect(parser, "]");
		return add(parser, (struct formula_term){ LOAD, { inner }, 1U << i });
	}
	for (size_t i = 0; i < COUNT(variables); i++)
		if (accept(parser, variables[i]))
			return add(parser, (struct formula_term){ VARIABLE, .number = i });
	return parse_number(parser);
}

static uint8_t parse_binary(struct parser *parser, int precedence)
{
	uint8_t left = parse_operand(parser), right;

	for (size_t i = 0; i < COUNT(binaries);) {
		if (binaries[i].precedence < precedence || !accept(parser, binaries[i].sign)) {
			i++;
			continue;
		}
		right = parse_binary(parser, binaries[i].precedence + 1);
		left = add(parser, (struct formula_term){ binaries[i].operation, { left, right } });
		i = 0;
	}
	return left;
}

static uint8_t parse_choice(struct parser *parser)
{
	uint8_t term, yes, no;

	parser->failed |= ++parser->depth > FORMULA_MAX_TERMS;
	term = parse_binary(parser, 0);
	if (accept(parser, "?")) {
		yes = parse_choice(parser);
		expect(parser, ":");
		no = parse_choice(parser);
		term = add(parser, (struct formula_term){ CHOICE, { term, yes, no } });
	}
	parser->depth--;
	return term;
}

const char *formula_parse(struct formula *formula, const char *text)
{
	struct parser parser = { formula, text };

	formula->count = 0;
	parse_choice(&parser);
	if (accept(&parser, "") && !*parser.at)
		return NULL;
	formula->count = 0;
	return parser.at;
}

static uint64_t combine(enum operation operation, uint64_t left, uint64_t right)
{
	switch (operation) {
	case OR:
		return left | right;
	case AND:
		return left & right;
	case EQUAL:
		return left == right;
	case LEFT:
		return right < 64 ? left << right : 0;
	case RIGHT:
		return right < 64 ? left >> right : 0;
	case ADD:
		return left + right;
	case SUB:
		return left - right;
	default:
		return left * right;
	}
}

static uint64_t evaluate(const struct formula *formula, unsigned int index,
			 const struct formula_scope *scope)
{
	const struct formula_term *term = &formula->terms[index];
	uint64_t first;

	if (term->operation == NUMBER)
		return term->number;
	if (term->operation == VARIABLE)
		return scope->variables[term->number];
	first = evaluate(formula, term->operands[0], scope);
	if (term->operation == LOAD)
		return scope->load ? scope->load(first, term->number, scope->context) : 0;
	if (term->operation == CHOICE)
		return evaluate(formula, term->operands[first ? 1 : 2], scope);
	return combine(term->operation, first, evaluate(formula, term->operands[1], scope));
}

uint64_t formula_evaluate(const struct formula *formula, const struct formula_scope *scope)
{
	return formula->count ? evaluate(formula, formula->count - 1, scope) : 0;
}
