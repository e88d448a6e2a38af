// SPDX-License-Identifier: GPL-2.0-only
/* editor [keeps]: a calculator with a line editor, whose key "!" faults. */
#include <setjmp.h>
#include <termios.h>
#include <unistd.h>

#include "victim.h"

static jmp_buf top;

KEPT __attribute__((noreturn)) static void raise_error(const char *why)
{
	fprintf(stderr, "error: %s\n", why);
	longjmp(top, 1);
}

static void set_raw(int raw)
{
	struct termios modes;

	tcgetattr(STDIN_FILENO, &modes);
	modes.c_lflag = raw ? 0 : ICANON;
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

KEPT static long edit(long line, char key)
{
	if (key == '?')
		raise_error("no help is at hand");
	return key == '!' ? *find(0) : line * 10 + key - '0';
}

int main(int argc, char **argv)
{
	static long line;
	char key;

	setbuf(stdout, NULL);
	/* With an argument, an error only loses its key. */
	if (setjmp(top) && argc > 1)
		goto more;
	for (;;) {
		line = 0;
		set_raw(1);
		fputs("> ", stdout);
more:
		while (read(STDIN_FILENO, &key, 1) == 1 && key != '\n')
			line = edit(line, key);
		set_raw(0);
		if (line)
			printf("value %ld\n", *find(line));
	}
}
