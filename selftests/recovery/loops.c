// SPDX-License-Identifier: GPL-2.0-only
/* loops STYLE: a calculator whose loop does the work itself, so that no return leaves it out. */
#include <poll.h>
#include <unistd.h>

#include "victim.h"

static volatile long last;

KEPT static int next_key(long *key)
{
	return ask(key);
}

KEPT static long get_value(long key)
{
	return *find(key);
}

/* What it keeps in registers must come through. */
KEPT static void faults_itself(const char *label, long factor)
{
	for (long key; next_key(&key);)
		if (!served)
			printf("%s %ld\n", label, *find(key) * factor);
}

static volatile int unfinished, starts_afresh;

/* A round that finds the last one unfinished starts afresh, or else does not prompt. */
KEPT static void begin_round(void)
{
	if (unfinished && starts_afresh)
		fputs("the table has been emptied, and all is set up anew\n", stderr);
	fputs(unfinished && !starts_afresh ? "" : "> ", stdout);
	fflush(stdout);
	unfinished = 0;
}

/* A store of its own could be laid out at the loop's head, and so be part of the next round. */
KEPT static long finish(long value)
{
	unfinished = 0;
	return value;
}

KEPT static void minds_the_last(void)
{
	char line[64];

	while (begin_round(), fgets(line, sizeof(line), stdin)) {
		if (*line == '\n')
			continue;
		unfinished = 1;
		printf("value %ld\n", finish(*find(*line > '9' ? 1 : *line - '0')));
	}
}

/* The value is kept, and the key 4 shows it. */
KEPT static void remembers(void)
{
	for (long key; next_key(&key);) {
		long value = served ? last : get_value(key);

		if (!served)
			printf("value %ld\n", key == 4 ? last : value);
		last = value;
	}
}

/* One whole round, whose frame is made again for each command. */
KEPT static long take_round(void)
{
	long key;

	if (!next_key(&key))
		return -1;
	if (!served)
		printf("value %ld\n", *find(key));
	return key;
}

KEPT static void goes_round(void)
{
	while ((last = take_round()) >= 0)
		continue;
}

/* It faults on a "!" that it has read, while the rest of the line is still to come. */
KEPT static long read_digits(void)
{
	long key = 0;

	dprintf(STDOUT_FILENO, "> ");
	for (char byte; read(STDIN_FILENO, &byte, 1) == 1; key = key * 10 + byte - '0') {
		if (byte == '\n')
			return key;
		last = *find(byte != '!');
	}
	return -1;
}

KEPT static void reads_bytes(void)
{
	for (long key; (key = read_digits()) >= 0;)
		dprintf(STDOUT_FILENO, "value %ld\n", 7 * key);
}

KEPT static void answer(long key)
{
	printf("value %ld\n", *find(key));
}

static volatile long result;

KEPT static void look_up(long key)
{
	result = *find(key) + 1;
}

/* It loops, and what it returns is used, so only a return into it makes nothing up. */
KEPT static long take_steps(long key)
{
	result = 0;
	for (volatile int step = 0; step < 1; step++)
		look_up(key);
	return result;
}

KEPT static void takes_steps(int answers)
{
	for (long key; next_key(&key);) {
		long value = served ? 0 : take_steps(key);

		last = value;
		if (value && (answers || key))
			printf("value %ld\n", value - 1);
	}
}

/* It never blocks, but looks for input between sleeps. */
KEPT static void naps(void)
{
	char line[64];

	setvbuf(stdin, NULL, _IONBF, 0);
	do {
		fputs("> ", stdout);
		fflush(stdout);
		while (!poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0))
			usleep(1000);
		if (fgets(line, sizeof(line), stdin) && *line != '\n')
			answer(*line > '9' ? 1 : strtol(line, NULL, 10));
	} while (!feof(stdin));
}

KEPT static void take_command(long key, struct timespec *patience)
{
	patience->tv_nsec = -1;
	printf("value %ld\n", *find(key));
	patience->tv_nsec = 0;
}

/* A command that is left out leaves it a timeout which the kernel refuses. */
KEPT static void waits_for_long(void)
{
	struct timespec patience = { 3600 };
	char line[64];

	while (fputs("> ", stdout), fflush(stdout),
	       ppoll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, &patience, NULL) > 0 &&
		       fgets(line, sizeof(line), stdin))
		if (*line != '\n')
			take_command(*line > '9' ? 1 : strtol(line, NULL, 10), &patience);
}

/* Each command goes through a scratch file, and it ends if none comes back. */
KEPT static void spools(void)
{
	for (long key; next_key(&key);) {
		FILE *scratch = tmpfile();
		long back;

		fwrite(&key, sizeof(key), 1, scratch);
		rewind(scratch);
		if (!fread(&back, sizeof(back), 1, scratch))
			exit(0);
		fclose(scratch);
		if (!served)
			answer(back);
	}
}

int main(int argc, char **argv)
{
	char label[] = "value";

	starts_afresh = argc == 2;
	if (!strcmp(argv[1], "itself"))
		faults_itself(label, argc - 1);
	else if (!strcmp(argv[1], "minds"))
		minds_the_last();
	else if (!strcmp(argv[1], "remembers"))
		remembers();
	else if (!strcmp(argv[1], "steps"))
		takes_steps(argc == 2);
	else if (!strcmp(argv[1], "naps"))
		naps();
	else if (!strcmp(argv[1], "spools"))
		spools();
	else if (!strcmp(argv[1], "waits"))
		waits_for_long();
	else if (!strcmp(argv[1], "rounds"))
		goes_round();
	else
		reads_bytes();
	return served = 0;
}
