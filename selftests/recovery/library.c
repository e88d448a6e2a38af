// SPDX-License-Identifier: GPL-2.0-only
/* library STYLE: a calculator that crashes inside a call of the C library, or under one. */
#include <pthread.h>
#include <regex.h>
#include <time.h>

#include "victim.h"

/* The matcher follows this pattern's empty group for ever, with the pattern's lock held. */
static void matches(long key)
{
	static regex_t pattern;

	if (!pattern.re_nsub)
		regcomp(&pattern, "^y$|^x(|)(\\1\\1)*", REG_EXTENDED);
	if (!regexec(&pattern, key < 0 ? "x" : "y", 0, NULL, 0))
		printf("value %ld\n", *find(key));
}

/* The time zone has a lock, which is held while the result is stored. */
static void dates(long key)
{
	struct tm parts;

	localtime_r(&key, key ? &parts : (struct tm *)find(key));
	printf("value %ld\n", *find(key));
}

static void prints(long key)
{
	printf("%s %ld\n", key ? "value" : (char *)find(key) + 1, 7 * key);
	served++;
}

/* A string's stream has no lock, though scanf() has a handler to release one. */
static void scans(long key)
{
	sscanf("7", "%ld", find(key));
	printf("value %ld\n", *find(key));
}

static const struct style styles[] = {
	{ "scans", scans }, { "matches", matches }, { "dates", dates }, { "prints", prints },
	{ NULL },
};

static const char *style;

static void converse(void)
{
	calculate(styles, style);
	served++;
}

/* As std::async() does, it works within pthread_once(). Its exit runs what is left to clean up. */
static void *work(void *once)
{
	static pthread_once_t control = PTHREAD_ONCE_INIT;

	if (once)
		pthread_once(&control, converse);
	else
		converse();
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	style = argv[1];
	pthread_create(&thread, NULL, work, argv[2]);
	return pthread_join(thread, NULL);
}
