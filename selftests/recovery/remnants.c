// SPDX-License-Identifier: GPL-2.0-only
/* remnants STYLE: a calculator whose failed command leaves something behind. */
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "raiser.h"

static bool unfinished;

/* It faults only once, so a repeat of the command shows what is left of the first try. */
KEPT static void parse(long key)
{
	static int tries;
	bool complains = unfinished;

	unfinished = true;
	printf("value %ld\n", *find(key ?: !!tries++));
	if (complains && !key)
		puts("a parenthesis is missing");
	unfinished = false;
}

KEPT static void lags(long key)
{
	parse(key);
	served++;
}

KEPT static void report(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	served++;
}

KEPT static int pop(long key, long *value)
{
	if (key > 1000) {
		report("the key is too large");
		return -2;
	}
	*value = *find(key);
	return 0;
}

static void falls_back(long key)
{
	long value;

	if (pop(key, &value) < 0)
		puts("nil");
	else
		printf("value %ld\n", value);
}

static int diary;

KEPT static void note(const char *why)
{
	served += dprintf(diary, "%s\n", why) < 0;
}

KEPT static int check(long key, long *value)
{
	if (key > 1000) {
		note("the key is too large");
		return -2;
	}
	*value = *find(key);
	return 0;
}

KEPT static int query(long key)
{
	long value;
	int error = check(key, &value);

	if (error < 0)
		return error;
	printf("value %ld\n", value);
	return 0;
}

static void logs(long key)
{
	query(key);
}

/* A failure's answer is one word, as a success's may be. */
KEPT static void denies(void)
{
	for (long key; ask(&key);)
		if (!served && query(key) < 0)
			puts("false");
}

KEPT __attribute__((noreturn)) static void dump_and_raise(const char *why)
{
	FILE *dump = fopen("dump", "w");

	fputs(why, dump);
	fclose(dump);
	puts("value lost");
	longjmp(top, 1);
}

KEPT static void dumps(long key)
{
	if (key > 1000)
		dump_and_raise("the key is too large");
	printf("value %ld\n", *find(key));
	served++;
}

/* It is exported, as an interpreter's allocator is. */
KEPT long Pool_Malloc(long key)
{
	return *find(key);
}

static void allocates(long key)
{
	printf("value %ld\n", Pool_Malloc(key));
}

static char pending[64];

KEPT static void append_answer(long key)
{
	strcpy(pending, "value");
	sprintf(pending + strlen(pending), " %ld\n", *find(key));
	served++;
}

/* It has a buffer of its own, which it empties before it prompts on standard error. */
static void buffers(void)
{
	char line[64];

	while (fputs("> ", stderr) >= 0 && fgets(line, sizeof(line), stdin)) {
		if (*line != '\n')
			append_answer(*line - '0');
		fputs(pending, stdout);
		fflush(stdout);
		*pending = '\0';
	}
}

static bool busy;

/* Each command waits for the last to have finished. */
static void queues(long key)
{
	while (busy)
		usleep(1000);
	busy = true;
	printf("value %ld\n", get_value(key));
	busy = false;
}

/* The same, but it reads a file meanwhile. That takes the engine's time, and none of the trial's. */
static void rereads(long key)
{
	static char bytes[16 << 20];
	int file = memfd_create("zeroes", 0);

	while (busy && !ftruncate(file, sizeof(bytes)))
		served = pread(file, bytes, sizeof(bytes), 0) < 0;
	close(file);
	busy = true;
	printf("value %ld\n", get_value(key));
	busy = false;
}

/* Only the command that failed waits. */
static void retries(long key)
{
	busy &= !key;
	queues(key);
}

KEPT static bool ends_line(int byte, long key)
{
	return byte == '\n' && (key || served++ || *find(key));
}

/* It faults on the end of a line, which is then lost, so the line runs on into the next. */
static void runs_on(void)
{
	long key = 0;

	fputs("> ", stdout);
	for (int byte; !fflush(stdout) && (byte = getchar()) != EOF;) {
		if (ends_line(byte, key)) {
			printf("value %ld\n> ", 7 * key);
			key = 0;
		} else if (byte != '\n') {
			key = key * 10 + byte - '0';
		}
	}
}

KEPT static void print_pair(long key)
{
	static int tries;

	printf("value ");
	fflush(stdout);
	printf("%s\n", key || tries++ ? (key == 2 ? "14" : "21") : (char *)find(key) + 1);
	served++;
}

/* It faults once, inside the C library, and its caller goes on to end the answer. */
static void cuts(long key)
{
	print_pair(key);
	putchar('\n');
	served++;
}

static const struct style styles[] = {
	{ "queues", queues },
	{ "rereads", rereads },
	{ "cuts", cuts },
	{ "lags", lags },
	{ "falls-back", falls_back },
	{ "dumps", dumps },
	{ "retries", retries },
	{ "logs", logs },
	{ "allocates", allocates },
	{ NULL },
};

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "buffers"))
		buffers();
	if (!strcmp(argv[1], "runs-on"))
		runs_on();
	if (!strcmp(argv[1], "logs"))
		diary = open("remnants.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
	if (!strcmp(argv[1], "denies"))
		denies();
	setjmp(top);
	return calculate(styles, argv[1]);
}
