// SPDX-License-Identifier: GPL-2.0-only
/*
 * editor [keeps | screen | listens | pauses | repaints | logs | quits]: a calculator with a line editor,
 * whose key "!" faults.
 */
#include <setjmp.h>
#include <sys/socket.h>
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

static int pauses, paused; /* after an error, the next key only has the screen painted anew */

KEPT static int show_status(const char *text)
{
	paused = pauses;
	printf("\033[24;1H%s", text);
	return -1;
}

KEPT static int insert(char key)
{
	if (key == '?')
		return show_status("no help is at hand");
	served += key == '!' ? *find(0) : 1;
	return 0;
}

/* Each key is a command, and a full stop shows how many have been put in. */
static void edit_screen(void)
{
	int terminal = dup(STDIN_FILENO);
	char key;

	set_raw(1);
	fputs("> ", stdout);
	while (read(terminal, &key, 1) == 1)
		if (paused)
			paused = printf("\033[1;1Hthe text again") < 0;
		else if (key == '.')
			printf("\nkeys %d\n> ", served);
		else if (key != '\n' && insert(key) < 0)
			fputc('\a', stdout);
}

static char status[64];

KEPT __attribute__((noreturn)) static void raise_to_status(const char *why)
{
	snprintf(status, sizeof(status), "%s", why);
	longjmp(top, 1);
}

KEPT static void press(char key)
{
	if (key == '?')
		raise_to_status("no help is at hand");
	served += key == '!' ? *find(0) : 1;
}

/* Every key brings the whole screen again, with the last error on it and no line end. */
static void repaint_screen(void)
{
	char key;

	set_raw(1);
	setjmp(top);
	while (printf("\r\033[1;1Hthe text is all here, and under it is the status: %s> ", status) >
		       0 &&
	       read(STDIN_FILENO, &key, 1) == 1)
		press(key);
	exit(0);
}

KEPT static void log_on_screen(const char *text)
{
	snprintf(status, sizeof(status), "%s", text);
}

KEPT static long weigh(char key)
{
	if (key == '?') {
		log_on_screen("no help is at hand");
		return served;
	}
	return *find(key != '!') + served;
}

/* Its log is on the screen, beside a result that nothing in the log stops. */
KEPT static void paint_value(char key)
{
	printf("\r\033[1;1Hthe value is now %ld, and under it is the log: %s", weigh(key), status);
	fflush(stdout);
}

static void log_screen(void)
{
	char key;

	set_raw(1);
	fputs("> ", stdout);
	while (read(STDIN_FILENO, &key, 1) == 1)
		if (key != '\n')
			paint_value(key);
	exit(0);
}

KEPT static void die(const char *reason)
{
	fprintf(stderr, "fatal: %s\n", reason);
	exit(2);
}

/* Each way out but its fatal error crashes again, so no trial comes to wait. */
KEPT static void quit_screen(void)
{
	char key;

	set_raw(1);
	fputs("> ", stdout);
	if (read(STDIN_FILENO, &key, 1) != 1)
		die("cannot read a key");
	while (*find(key != '!') != 1)
		served++;
	die("there are no more keys");
}

int main(int argc, char **argv)
{
	static long line;
	char key;

	setbuf(stdout, NULL);
	pauses = argc > 1 && !strcmp(argv[1], "pauses");
	if (argc > 1 && !strcmp(argv[1], "listens")) {
		int remote = socket(AF_UNIX, SOCK_STREAM, 0);

		if (bind(remote, &(struct sockaddr){ AF_UNIX, "remote" },
			 sizeof(struct sockaddr)) ||
		    listen(remote, 1))
			return 1;
	}
	if (argc > 1 && !strcmp(argv[1], "repaints"))
		repaint_screen();
	if (argc > 1 && !strcmp(argv[1], "quits")) {
		quit_screen();
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "logs"))
		log_screen();
	if (argc > 1 && strcmp(argv[1], "keeps"))
		edit_screen();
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
