// SPDX-License-Identifier: GPL-2.0-only
/* errors STYLE: a calculator whose way to an error is hard to find, or not to be trusted. */
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "victim.h"

static jmp_buf top;

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	longjmp(top, 1);
}

KEPT static long get_value(long key)
{
	return *find(key);
}

/* Nothing that is on the stack at the fault calls this, nor anything that those functions call. */
static void refuses(long key)
{
	if (key > 1000)
		raise_error("the key is too large");
	served++;
}

static void prints(long key)
{
	printf("value %ld\n", get_value(key));
}

static void (*volatile on_error)(const char *why) = raise_error;

/* To read its code, it returns. */
KEPT static void signal_error(const char *why)
{
	on_error(why);
	served++;
}

static void hooks(long key)
{
	if (key > 1000)
		signal_error("the key is too large");
	printf("value %ld\n", get_value(key));
}

/* A table of labels with a hole in it, as a switch has for a case that cannot happen. */
static void switches(long key)
{
	static void *volatile cases[] = { NULL, &&known, &&large };

	goto *cases[!!get_value(key + 1) * (!!key + (key > 1000))];
large:
	raise_error("the key is too large");
known:
	printf("value %ld\n", get_value(key));
}

static void report_and_die(int signal)
{
	static const char words[] = "internal error\n";

	(void)!write(STDERR_FILENO, words, sizeof(words) - 1);
	_exit(1);
}

static void reports(long key)
{
	long (*volatile hook)(long key) = key ? get_value : NULL;

	signal(SIGSEGV, report_and_die);
	if (key > 1000)
		raise_error("the key is too large");
	printf("value %ld\n", hook(key)); /* NOLINT(clang-analyzer-core.CallAndMessage) */
}

/* Its handler takes the error for that of one word, and the command goes on. */
static void shrugs(long key)
{
	volatile long value = 0;

	if (!setjmp(top)) {
		if (key > 1000)
			raise_error("the key is too large");
		value = get_value(key);
	}
	printf("value %ld\n", value);
}

/* Its handler skips to the end of a command that it takes to be unfinished. */
static void resynchronises(long key)
{
	static volatile int skipping;

	if (setjmp(top))
		skipping = 1;
	else if (skipping)
		skipping = 0;
	else if (key > 1000)
		raise_error("the key is too large");
	else
		printf("value %ld\n", get_value(key));
}

/* The same, but every other way out leaves it skipping too. */
static void always_resynchronises(long key)
{
	static volatile int skipping;

	if (skipping++)
		skipping = 0;
	else if (get_value(key) < 7)
		raise_error("the value is too small");
	else
		skipping = printf("value %ld\n", get_value(key)) < 0;
}

KEPT static long read_term(const char **text)
{
	char term = *(*text)++;
	long key;

	if (term == '?')
		raise_error("the key is too large");
	if (term == '\n')
		return ask(&key) ? key : -1;
	return *find(term - '0');
}

/* After an error its parser begins again, in frames like the old ones, with the rest of the line. */
static void reparses(long key)
{
	static const char *text;

	text = "\n";
	printf("value %ld\n", get_value(key));
	setjmp(top);
	for (;;) {
		int reads = *text == '\n';
		long term = read_term(&text);

		if (term < 0)
			exit(0);
		if (reads)
			text = served ? "\n" : term ? "3\n" : "05\n";
		else
			printf("value %ld\n", term);
	}
}

static volatile int depth;

/* Like a shell's, it undoes each turn of a recursion, and takes its time. */
KEPT __attribute__((noreturn)) static void unwind_and_raise(const char *why)
{
	for (; depth; depth--)
		for (volatile int i = 0; i < 20000; i++)
			continue;
	raise_error(why);
}

KEPT static long descend(long key)
{
	volatile char locals[256];

	if (key > 1000)
		unwind_and_raise("the key is too large");
	depth++;
	*locals = key < 0 ? descend(key) : *find(key);
	depth--;
	return *locals;
}

static void unwinds(long key)
{
	printf("value %ld\n", descend(key));
}

struct problem {
	char text[64];
};

KEPT static struct problem *make_problem(const char *text)
{
	static struct problem problem;

	snprintf(problem.text, sizeof(problem.text), "%s", text);
	return &problem;
}

KEPT __attribute__((noreturn)) static void raise_problem(const struct problem *problem)
{
	fprintf(stderr, "error: wrapped %s\n", problem->text);
	longjmp(top, 1);
}

static void wraps(long key)
{
	if (key > 1000)
		raise_problem(make_problem("the key is too large"));
	printf("value %ld\n", get_value(key));
}

KEPT static int look_up(long key, long *value)
{
	if (key > 1000)
		return -1;
	*value = *find(key);
	return 0;
}

/* At its first error it reads the code that reports errors, which takes a while. */
static void loads(long key)
{
	static FILE *reporter;
	long value;

	if (look_up(key, &value) >= 0) {
		printf("value %ld\n", value), fflush(stdout), fflush(stderr);
		return;
	}
	if (!reporter && (reporter = fopen("/etc/passwd", "r")))
		stay_busy(500);
	fputs("error: there is no such key\n", stderr);
}

static void perrors(long key)
{
	long value;

	if (look_up(key, &value) < 0)
		printf("cannot look it up: %m\n");
	else
		printf("value %ld\n", value), fflush(stdout), fflush(stderr);
}

KEPT static int look_up_or_complain(long key, long *value)
{
	if (look_up(key, value) >= 0)
		return 0;
	fputs("error: no such key\n", stderr);
	return -1;
}

/* As a shell does, it keeps a file open, and starts a program once a command has succeeded. */
static void spawns(long key)
{
	static FILE *history;
	long value;

	history = history ?: fopen("history", "w");
	if (look_up_or_complain(key, &value))
		return;
	if (!fork())
		_exit(0);
	printf("value %ld\n", value);
}

/* Its handler says nothing of the error. */
KEPT __attribute__((noreturn)) static void give_up(const char *why)
{
	longjmp(top, 1);
}

static void defaults(long key)
{
	if (setjmp(top))
		puts("none");
	else if (key > 1000)
		give_up("the key is too large");
	else
		printf("value %ld\n", get_value(key));
}

KEPT static long dive(long key)
{
	if (key > 1000)
		raise_error("the key is too large");
	return key < 0 ? dive(key) + served : *find(key);
}

/* The loop that takes commands runs within frames that are alike, as in an interpreter. */
KEPT static void nest(int levels)
{
	if (levels) {
		nest(levels - 1);
	} else {
		setjmp(top);
		for (long key; ask(&key);)
			if (!served)
				printf("value %ld\n", dive(key));
	}
	served++;
}

static void nests(long key)
{
	printf("value %ld\n", get_value(key));
	nest(8);
}

/* Its complaint ends no line, and the command goes on to print a value. */
KEPT static void mutter(const char *why)
{
	fputs(why, stdout);
	served++;
}

KEPT static int fetch(long key, long *value)
{
	if (key > 1000) {
		mutter("the key is too large");
		return -1;
	}
	*value = *find(key);
	return 0;
}

static void mutters(long key)
{
	long value = 0;

	if (fetch(key, &value) < 0)
		served++;
	printf("value %ld\n", value);
}

static char line[128];

/* It only prints, but a line at a time, so its text comes out after it has returned. */
KEPT static void print(const char *text)
{
	strncat(line, text, sizeof(line) - strlen(line) - 1);
	served++;
}

KEPT static int is_huge(long key)
{
	if (key > 1000) {
		print("the key is too large");
		return 0;
	}
	return *find(key) > 700 ? 1 : (served = 0);
}

static void describes(long key)
{
	*line = '\0';
	if (is_huge(key))
		printf("%smore than can be counted\n", line);
	else
		printf("%svalue %ld\n", line, 7 * key);
}

KEPT static void interpret(long key, int levels);

KEPT static void take_commands(void)
{
	setjmp(top);
	for (long key; ask(&key);)
		if (!served)
			interpret(key, -1);
	exit(0);
}

/* Its prompt is written in its own language, and so runs in the frames that commands do. */
KEPT static void interpret(long key, int levels)
{
	if (key > 1000)
		raise_error("the key is too large");
	if (!levels)
		take_commands();
	else if (levels > 0 || key < 0)
		interpret(key, levels - (levels > 0));
	else
		printf("value %ld\n", get_value(key));
	served++;
}

static void interprets(long key)
{
	printf("value %ld\n", get_value(key));
	interpret(0, 8);
}

static const struct style styles[] = {
	{ "interprets", interprets },
	{ "mutters", mutters },
	{ "describes", describes },
	{ "refuses", refuses },
	{ "reparses", reparses },
	{ "prints", prints },
	{ "hooks", hooks },
	{ "switches", switches },
	{ "reports", reports },
	{ "shrugs", shrugs },
	{ "resynchronises", resynchronises },
	{ "always-resynchronises", always_resynchronises },
	{ "unwinds", unwinds },
	{ "wraps", wraps },
	{ "spawns", spawns },
	{ "perrors", perrors },
	{ "loads", loads },
	{ "defaults", defaults },
	{ "nests", nests },
	{ NULL },
};

int main(int argc, char **argv)
{
	setjmp(top);
	return calculate(styles, argv[1]);
}
