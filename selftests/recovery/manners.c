// SPDX-License-Identifier: GPL-2.0-only
/* manners STYLE: a calculator that has its own manner of telling of an error. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "victim.h"

static jmp_buf top;
static void (*volatile tell)(const char *why);

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	tell(why);
	longjmp(top, 1);
}

KEPT static long get_value(long key)
{
	if (key > 1000)
		raise_error("the key is too large");
	return *find(key);
}

static void tell_plainly(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
}

static void tell_by_letter(const char *why)
{
	while (*why)
		fputc(*why++, stderr);
	fputc('\n', stderr);
}

static void tell_if_mapped(const char *why)
{
	unsigned char resident;

	if (!mincore((void *)((unsigned long)why & -getpagesize()), 1, &resident))
		tell_plainly(why);
}

static void tell_with_remark(const char *why)
{
	tell_plainly(why);
	puts("(in the last line of input)");
}

static void tell_in_debugger(const char *why)
{
	tell_plainly(why);
	puts("debugger");
	for (long key; ask(&key);)
		if (!served)
			printf("value %ld\n", get_value(key));
	exit(0);
}

#define TELLS(style, teller)                           \
	static void style(long key)                    \
	{                                              \
		tell = teller;                         \
		printf("value %ld\n", get_value(key)); \
	}

TELLS(spells, tell_by_letter)
TELLS(checks, tell_if_mapped)
TELLS(remarks, tell_with_remark)
TELLS(debugs, tell_in_debugger)

/* As a table's, its heading comes out whether or not a row follows. */
static void heads(long key)
{
	volatile long value = -1;

	tell = tell_plainly;
	if (!setjmp(top))
		value = get_value(key);
	if (!key)
		puts("heading");
	if (value >= 0)
		printf("value %ld\n", value);
}

static volatile int to_pass_on = SIGFPE;

KEPT __attribute__((noreturn)) static void divide_by_zero(void)
{
	raise(SIGFPE);
	abort();
}

/* It reports a division by zero as GMP does. 999 passes a signal on. */
static void divides(long key)
{
	tell = tell_plainly;
	if (!key)
		divide_by_zero();
	if (key == 999)
		raise(to_pass_on);
	printf("value %ld\n", get_value(key));
}

static const struct style styles[] = {
	{ "spells", spells },
	{ "checks", checks },
	{ "remarks", remarks },
	{ "debugs", debugs },
	{ "heads", heads },
	{ "divides", divides },
	{ NULL },
};

int main(int argc, char **argv)
{
	setjmp(top);
	return calculate(styles, argv[1]);
}
