/* SPDX-License-Identifier: GPL-2.0-only */
/* A calculator of one number to a line, up to "quit". With SCANNER, its state is not in globals. */
%option noyywrap nounput noinput
%{
#include "victim.h"

enum {
	NUMBER = 1,
	LINE_END,
};

static long key;
%}
%%
[0-9]+	key = strtol(yytext, NULL, 10); return NUMBER;
quit	return 0;
\n	return LINE_END;
" "
[^ \n0-9]	fputs("there is no such command\n", stderr);
%%
KEPT static void print_value(void)
{
	served = *find(key);
	printf("value %d\n", served);
	served++;
}

/* With the operand -eager, it answers as soon as it has the number. */
int main(int argc, char **argv)
{
	int pending = 0;
#ifdef SCANNER
	yyscan_t SCANNER;

	yylex_init(&SCANNER);
#else
#define SCANNER
#endif
	for (int token; (token = yylex(SCANNER)); pending = token == NUMBER)
		if (argc > 1 ? token == NUMBER : pending)
			print_value();
	return 0;
}
