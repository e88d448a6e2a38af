// SPDX-License-Identifier: GPL-2.0-only
/* recursions STYLE [MS]: a calculator that a negative key sends into a recursion with no end. */
#include <setjmp.h>
#include <unistd.h>

#include "victim.h"

enum {
	LEVELS = 40, /* of a recursion that ends */
};

static volatile int depth;
static jmp_buf *handler;

/* A trial ends at its ninth sleep, however fast the machine is. */
static void dawdle(void)
{
	usleep(1);
}

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	longjmp(*handler, 1);
}

/* As in a shell's eval, each turn has a handler, which passes the error on. */
KEPT static void evaluate(long key)
{
	jmp_buf own, *outer = handler;

	if (setjmp(own)) {
		handler = outer;
		/* No trial has time for so many system calls. */
		for (int i = 0; i < 20; i++)
			served = fseek(stdin, 0, SEEK_CUR);
		if (outer)
			longjmp(*outer, 1);
		return;
	}
	handler = &own;
	if (key > 1000)
		raise_error("the key is too large");
	if (key < 0)
		evaluate(key);
	else
		printf("value %ld\n", *find(key));
	handler = outer;
}

static volatile char *volatile last_seen;

KEPT static void wind(long key, int level)
{
	volatile char locals[256];

	*locals = 0;
	if (key < 0 || level < LEVELS)
		wind(key, level + 1);
	else
		last_seen = locals; /* NOLINT(clang-analyzer-core.StackAddressEscape) */
	served += *locals;
}

/* An earlier command has left a pointer into the stack, which nothing will follow. */
static void remembers(long key)
{
	wind(key, 0);
	if (key < 0)
		last_seen = NULL;
	printf("value %ld\n", *find(key));
}

KEPT static void counts(long key)
{
	depth++;
	if (key < 0)
		counts(key);
	else
		printf("value %ld\n", *find(key));
	depth--;
}

KEPT static int ping(long key);

KEPT static int pong(long key)
{
	if (key > 1000 || ping(key) < 0) {
		dawdle();
		return -1;
	}
	served += printf("%s", "") + fflush(stdout) + fflush(stderr);
	return 0;
}

KEPT static int ping(long key)
{
	if (key > 1000 || (key < 0 && pong(key) < 0))
		return -1;
	served += printf("%s", "") + fflush(stdout) + fflush(stderr);
	return 0;
}

static void dawdles(long key)
{
	if (!ping(key))
		printf("value %ld\n", *find(key));
}

KEPT static void read_script(long key);

/* The function that waits for commands is itself the first turn. */
KEPT static void read_commands(long script)
{
	for (long key = script; script || ask(&key);) {
		if (key < 0)
			read_script(key);
		else if (!served)
			printf("value %ld\n", *find(key));
		if (script)
			break;
	}
}

KEPT static void read_script(long key)
{
	read_commands(key);
	served++;
}

static jmp_buf top;

KEPT __attribute__((noreturn)) static void jump_to_top(void)
{
	longjmp(top, 1);
}

KEPT static void unwind(void)
{
	depth = 0;
}

/* Only this, which the recursion never calls, shows what must go before the jump. */
static void interrupts(long key)
{
	if (key > 1000) {
		unwind();
		jump_to_top();
	}
	served++;
}

KEPT static void nests(long key)
{
	if (key > 1000)
		jump_to_top();
	depth++;
	if (key < 0)
		nests(key);
	else
		printf("value %ld\n", *find(key) * depth);
	depth--;
}

enum {
	LEAVE = 1,
	DISCARD
};

KEPT __attribute__((noreturn)) static void jump_with(int code)
{
	longjmp(top, code);
}

static long busy_ms;

KEPT __attribute__((noreturn)) static void unwind_and_jump(int code)
{
	stay_busy(busy_ms);
	while (depth-- % 1000 || (dawdle(), depth > 0))
		continue;
	depth = 0;
	jump_with(code);
}

/* The raiser that cleans up is only seen with the code that ends the program. */
KEPT static void codes(long key)
{
	if (key > 2000)
		unwind_and_jump(LEAVE);
	if (key > 1000)
		jump_with(DISCARD);
	depth++;
	if (key < 0)
		codes(key);
	else
		printf("value %ld\n", *find(key) * depth);
	depth--;
}

static const struct style styles[] = {
	{ "interrupts", interrupts },
	{ "nests", nests },
	{ "evaluates", evaluate },
	{ "remembers", remembers },
	{ "dawdles", dawdles },
	{ "codes", codes },
	{ NULL },
};

int main(int argc, char **argv)
{
	busy_ms = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (!strcmp(argv[1], "sources"))
		read_commands(0);
	for (long key; !strcmp(argv[1], "resets") && (depth = 0, ask(&key));)
		if (!served)
			counts(key);
	if (setjmp(top) == LEAVE && !strcmp(argv[1], "codes"))
		return 0;
	return calculate(styles, argv[1]);
}
