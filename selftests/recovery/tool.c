// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ways of taking input:
 * tool filter | words | modal | joins | holds | options | -each | -commands | -settings | forgives | resents
 * tool statements | clauses
 * tool checks KEY... | ignores KEY...
 */
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "victim.h"

KEPT static void print_value(long key)
{
	printf("value %ld\n", *find(key));
	fflush(stdout);
}

KEPT static int check(long key)
{
	if (key > 1000)
		return -1;
	served += *find(key) > 0;
	return 0;
}

KEPT static int check_all(char **keys)
{
	for (; *keys; keys++) {
		if (check(strtol(*keys, NULL, 10)) < 0) {
			fprintf(stderr, "bad key %s\n", *keys);
			return 3;
		}
	}
	puts("all is well");
	return 0;
}

/* A calculator that takes a line word by word. */
static void words(void)
{
	for (int c; fputs("> ", stdout), fflush(stdout), c = getchar(), c != EOF;)
		for (; c != '\n' && c != EOF; c = getchar())
			if (c == '!')
				puts("done");
			else if (c != ' ')
				print_value(c - '0');
}

/* Its lexer has a mode, in which a line is a file's name. A command enters it and leaves it. */
KEPT static void obey(const char *line)
{
	static volatile int naming;

	if (naming) {
		printf("saved as %s", line);
	} else if (*line > '9') {
		puts("what?");
	} else {
		naming = 1;
		print_value(strtol(line, NULL, 10));
		fflush(NULL);
	}
	naming = 0;
}

/* It gathers a command before it runs it, and every way out leaves the last one gathered. */
KEPT static void join(const char *line)
{
	static char gathered[128];
	const char *waiting = *gathered ? "more: " : "";

	strncat(gathered, line, sizeof(gathered) / 2 - 1);
	if (*line > '9')
		printf("%swhat?\n", waiting);
	else if (*find(strtol(line, NULL, 10)))
		printf("%svalue %ld\n", waiting, *find(strtol(line, NULL, 10)));
	else
		return;
	*gathered = '\0';
}

/* Nothing shows its lock to be one, and every way out leaves it taken. A word does not need it. */
KEPT static void hold(const char *line)
{
	static volatile int taken;

	if (*line > '9') {
		puts("what?");
		return;
	}
	while (taken)
		syscall(SYS_futex, &taken, FUTEX_WAIT, 2, NULL);
	taken = 2;
	if (*find(strtol(line, NULL, 10))) {
		print_value(strtol(line, NULL, 10));
		taken = 0;
	}
}

static void prompt_for(void (*run)(const char *line))
{
	for (char line[64]; fputs("> ", stdout), fflush(stdout), fgets(line, sizeof(line), stdin);)
		if (*line != '\n')
			run(line);
}

/* "show KEY" has an argument, which is forgotten once the command is over. */
KEPT static void show(const char *line)
{
	static const char *volatile argument;
	static char kept[64];

	if (strchr(line, ' '))
		argument = strncpy(kept, strchr(line, ' '), sizeof(kept) - 1);
	if (argument)
		print_value(strtol(argument, NULL, 10));
	else
		puts("show what?");
	puts("done");
	argument = NULL;
}

KEPT static void remember(long key)
{
	served += *find(key);
}

/* None prompts or has an operand. Only -commands objects to a word, and -settings never answers. */
static void piped(const char *style)
{
	setlinebuf(stdout);
	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		if (*line > '9' && !strcmp(style, "-commands"))
			puts("no such command");
		else if (*line >= '0' && *line <= '9')
			(strcmp(style, "-settings") ? print_value :
						      remember)(strtol(line, NULL, 10));
	}
}

/* Neither prompts, and both have an operand and object to a word. Only one then ends with a failure. */
static int buffered(int resents)
{
	int status = 0;

	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		if (*line > '9') {
			fputs("no such command\n", stderr);
			status = resents;
		} else if (*line != '\n') {
			print_value(strtol(line, NULL, 10));
		}
	}
	return status;
}

/* As in SQL or Prolog, nonsense is seen to be so only at the mark that ends a statement. */
static int statements(char mark)
{
	int nonsense = 0;

	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		if (*line == mark && nonsense)
			fputs("no such statement\n", stderr);
		else if (*line >= '0' && *line <= '9')
			print_value(strtol(line, NULL, 10));
		nonsense = *line > ';' || (nonsense && *line != mark);
	}
	return 0;
}

int main(int argc, char **argv)
{
	char line[64];

	if (!strcmp(argv[1], "checks"))
		return check_all(argv + 2);
	if (!strcmp(argv[1], "forgives") || !strcmp(argv[1], "resents"))
		return buffered(*argv[1] == 'r');
	if (!strcmp(argv[1], "statements") || !strcmp(argv[1], "clauses"))
		return statements(*argv[1] == 's' ? ';' : '.');
	if (!strcmp(argv[1], "words"))
		words();
	if (!strcmp(argv[1], "modal"))
		prompt_for(obey);
	if (!strcmp(argv[1], "joins"))
		prompt_for(join);
	if (!strcmp(argv[1], "holds"))
		prompt_for(hold);
	if (!strcmp(argv[1], "options"))
		prompt_for(show);
	if (*argv[1] == '-')
		piped(argv[1]);
	for (int i = 2; i < argc; i++)
		print_value(strtol(argv[i], NULL, 10));
	while (!strcmp(argv[1], "filter") && fgets(line, sizeof(line), stdin))
		print_value(strtol(line, NULL, 10));
	return 0;
}
