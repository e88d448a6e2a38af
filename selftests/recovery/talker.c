// SPDX-License-Identifier: GPL-2.0-only
/* talker STYLE: a calculator with no error path, and functions that take a sentence all the same. */
#include <setjmp.h>

#include "victim.h"

KEPT static long get_value(long key)
{
	return *find(key);
}

/* The question is forgotten once it has its answer. */
KEPT static void confirm(const char *question)
{
	long answer;

	fprintf(stderr, "%s?\n", question);
	while (ask(&answer) && served)
		;
}

KEPT static int confirm_large(long key)
{
	if (key > 1000) {
		confirm("is the key that large");
		return -1;
	}
	served = get_value(key);
	return 0;
}

static void asks(long key)
{
	confirm_large(key);
	printf("value %d\n", served);
}

KEPT static void say(const char *words)
{
	fputs(words, stdout);
}

KEPT static void look_up(long key, long *value)
{
	if (key > 1000)
		say("the key is too large");
	else
		*value = get_value(key);
	served++;
}

/* It prints a result whatever was said, though one that is not like a success. */
static void runs_on(long key)
{
	long value = -1;

	look_up(key, &value);
	if (value < 0)
		puts("nothing");
	else
		printf("value %ld\n", value);
}

static const char *volatile result;

KEPT static void set_result(const char *text)
{
	result = text;
}

KEPT static void work_out(long key)
{
	if (key > 1000)
		set_result("the key is too large");
	else
		set_result(get_value(key) == 14 ? "14" : "");
	served++;
}

/* As in Tcl, an error and a result are set by the same function. */
static void embeds(long key)
{
	result = "";
	work_out(key);
	printf("value %s\n", result);
}

KEPT static int work_out_field(long key)
{
	if (key > 1000) {
		set_result("the key is too large");
		return -13;
	}
	set_result(get_value(key) == 14 ? "14" : "");
	return 0;
}

KEPT static int fill_row(long key)
{
	int err = work_out_field(key);

	if (err)
		return err;
	served++;
	return 0;
}

/* It prints its row whatever the error code. */
static void splices(long key)
{
	result = "";
	fill_row(key);
	printf(key ? "value %s\n" : "[0,%s]\n", result);
}

static volatile int failed;

KEPT static void flag_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	failed = 1;
}

KEPT static long evaluate(long key)
{
	if (key > 1000) {
		flag_error("the key is too large");
		return key;
	}
	return *find(key);
}

/* It looks for an error only once it has a value. */
static void flags(long key)
{
	long value = 2 * evaluate(key);

	if (!failed)
		printf("value %ld\n", value / 2);
	failed = 0;
}

KEPT static void descend(long key)
{
	volatile char locals[256];

	*locals = 0;
	if (key < 0)
		descend(key);
	served += *locals;
}

/* A command that is left half done stops the next. */
static void nests(long key)
{
	static volatile int busy;

	if (key < 0 && busy++)
		abort();
	descend(key);
	printf("value %ld\n", get_value(key));
	busy = 0;
}

KEPT static void list(long key)
{
	if (!key)
		puts("first of two");
	fflush(stdout);
	printf("value %ld\n", *find(key));
	served++;
}

/* Its fault does not come again. */
KEPT static void list_once(long key)
{
	static volatile long next;

	if (!key)
		puts("first of two");
	fflush(stdout);
	printf("value %ld\n", *find(key ?: next++));
	served++;
}

/* Its answer has begun, and has ended no line. No probe gets to the end of it. */
KEPT static void tally(long key)
{
	if (!key)
		fputs("total 12", stdout);
	if (!*find(key))
		exit(1);
	printf("value %ld\n", 7 * key);
	served++;
}

/* It has taken the key by the time that it faults. */
KEPT static void book(long key)
{
	static volatile char taken[8];

	if (key < 8 && taken[key]++ && !key)
		puts("that is taken");
	else
		printf(key ? "value %ld\n" : "%ld\n", *find(key));
	served++;
}

static char screen[256];

KEPT static void paint(const char *line)
{
	snprintf(screen + strlen(screen), sizeof(screen) - strlen(screen), "%s\n", line);
}

KEPT static int paint_value(long key)
{
	char line[32];

	if (key > 1000) {
		paint("the key is too large");
		return -1;
	}
	snprintf(line, sizeof(line), "value %ld", *find(key));
	paint(line);
	return 0;
}

/* Its echo of a command waits in a buffer of its own, and comes out with the answer. */
static void echoes(void)
{
	for (long key; ask(&key); *screen = '\0') {
		if (!key && !served)
			paint("you typed zero");
		if (!served && !paint_value(key))
			served += fflush(stdout) + fflush(stderr) + fflush(NULL);
		fputs(screen, stdout);
	}
}

KEPT __attribute__((noreturn)) static void panic(const char *why)
{
	FILE *rescue = fopen("rescue", "w");

	fprintf(rescue, "%d\n", served);
	fclose(rescue);
	fprintf(stderr, "%s\n", why);
	abort();
}

KEPT static void print_value(long key)
{
	if (key > 1000)
		panic("the key is too large");
	printf("value %ld\n", *find(key));
}

/* It can jump, and so its way to die is tried as a raiser. That saves a file, as no command does. */
static void panics(long key)
{
	static jmp_buf unused;

	if (key == 1001)
		longjmp(unused, 1);
	print_value(key);
	served++;
}

static const struct style styles[] = {
	{ "asks", asks },	{ "runs-on", runs_on }, { "embeds", embeds },
	{ "splices", splices }, { "flags", flags },	{ "nests", nests },
	{ "panics", panics },	{ "lists", list },	{ "lists-once", list_once },
	{ "books", book },	{ "tallies", tally },	{ NULL },
};

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "echoes"))
		echoes();
	return calculate(styles, argv[1]);
}
