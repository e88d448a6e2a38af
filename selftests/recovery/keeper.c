// SPDX-License-Identifier: GPL-2.0-only
/* keeper STYLE [FILE]: a calculator with its own idea of where its lines and its streams go. */
#include <stdbool.h>
#include <unistd.h>

#include "raiser.h"

enum {
	MOVED = 16,
};

static const char *name;

KEPT static void print_value(long key)
{
	printf("value %ld\n", *find(key));
	served++;
}

/* As readline does, it writes a new file and renames that. */
static void saves(long key)
{
	char draft[64];
	FILE *file;

	print_value(key);
	snprintf(draft, sizeof(draft), "%s-1.tmp", name);
	file = fopen(draft, "w");
	fprintf(file, "%ld\n", key);
	fclose(file);
	rename(draft, name);
}

/* A file with a history's name takes the place of another. */
static void replaces(long key)
{
	print_value(key);
	fclose(fopen(".keeper_history", "w"));
	rename(".keeper_history", name);
}

static void transcribes(long key)
{
	static FILE *file;

	file = file ?: fopen(name, "w");
	print_value(key);
	fprintf(file, "key %ld\n", key);
}

static void journals(long key)
{
	static FILE *file;

	file = file ?: fopen(name, "w");
	print_value(key);
	fwrite(&key, sizeof(key), 1, file);
}

KEPT __attribute__((noreturn)) static void raise_code(int code)
{
	dprintf(MOVED + STDERR_FILENO, "error %d\n", code);
	longjmp(top, 1);
}

KEPT static void answer(long key)
{
	if (key > 1000)
		raise_code(7);
	dprintf(MOVED + STDOUT_FILENO, "value %ld\n", *find(key));
	served++;
}

/* As a C shell does, it leaves the first three numbers to the commands that it starts. */
static void moves(void)
{
	char line[64];

	for (int fd = 0; fd < 4; fd++)
		dup2(fd % 3, MOVED + fd);
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	setjmp(top);
	while (dprintf(MOVED + STDOUT_FILENO, "> ") > 0 && read(MOVED, line, sizeof(line)) > 0)
		if (*line != '\n')
			answer(*line - '0');
}

static bool open_quote;

KEPT static void lex(long key)
{
	if (key > 1000)
		raise_error("the key is too large");
	open_quote = true;
	printf("value %ld\n", *find(key));
	open_quote = false;
}

/* After an error it prompts as ever, though its lexer is still within a quotation. */
static void quotes(void)
{
	char line[64];

	setjmp(top);
	for (fputs("> ", stdout); !fflush(stdout) && fgets(line, sizeof(line), stdin);) {
		if (*line != '\n' && !open_quote)
			lex(*line - '0');
		fputs(open_quote ? "quote? " : "> ", stdout);
	}
}

static const struct style styles[] = {
	{ "saves", saves },
	{ "replaces", replaces },
	{ "transcribes", transcribes },
	{ "journals", journals },
	{ NULL },
};

int main(int argc, char **argv)
{
	name = argv[2];
	if (!strcmp(argv[1], "moves"))
		moves();
	else if (!strcmp(argv[1], "quotes"))
		quotes();
	else
		return calculate(styles, argv[1]);
}
