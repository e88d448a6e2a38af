// SPDX-License-Identifier: GPL-2.0-only
/* totals KEY...: a batch command that prints its result on any way out. With $LISTENS, it listens. */
#include "listener.h"

static long total;

static void print_total(void)
{
	printf("total %ld\n", total);
}

KEPT __attribute__((noreturn)) static void die(const char *why)
{
	fprintf(stderr, "fatal: %s\n", why);
	exit(3);
}

int main(int argc, char **argv)
{
	if (getenv("LISTENS"))
		listen_at("sock");
	atexit(print_total);
	for (int i = 1; i < argc; i++) {
		if (strlen(argv[i]) > 3)
			die("the key is too large");
		total += *find(strtol(argv[i], NULL, 10));
	}
	return 0;
}
