// SPDX-License-Identifier: GPL-2.0-only
/* toy [--no-jit] [--bug=NAME] [--batch] FILE... */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "toy.h"

static const char *bug = "";
static bool jit = true, batch;
static jmp_buf rejected;
static compiled *function;

bool planted(const char *name)
{
	return !strcmp(name, bug);
}

void reject(const char *why)
{
	fprintf(stderr, "toy: stopped for want of %s\n", why);
	longjmp(rejected, 1);
}

static int32_t call(struct node *body, const int32_t *arguments)
{
	if (!jit)
		return interpret(body, arguments);
	if (!function)
		function = back_compile(opt_run(body));
	return function(arguments);
}

static int run_file(const char *path)
{
	static char source[65536];
	FILE *file = fopen(path, "r");

	if (!file)
		return 1;
	source[fread(source, 1, sizeof(source) - 1, file)] = '\0';
	fclose(file);
	function = NULL;
	if (setjmp(rejected))
		return 1;
	run_program(source, call);
	return 0;
}

int main(int argc, char **argv)
{
	int status = 1;

	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--no-jit")) {
			jit = false;
		} else if (!strcmp(argv[i], "--batch")) {
			batch = true;
		} else if (!strncmp(argv[i], "--bug=", strlen("--bug="))) {
			bug = argv[i] + strlen("--bug=");
		} else {
			status = run_file(argv[i]);
			if (batch)
				dprintf(3, "%d %ld\n", status, lseek(STDOUT_FILENO, 0, SEEK_CUR));
		}
	}
	return status;
}
