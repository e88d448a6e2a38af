// SPDX-License-Identifier: GPL-2.0-only
/* Takes a command a line, and answers each before its next prompt. Some of them crash. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	SPOOL_PAGES = 64
};

static long *volatile nowhere;

/* Fills a mapped file, page by page. On a full file system, a store raises SIGBUS. */
static int spool(const char *path, long *answer)
{
	int fd = open(path, O_RDWR | O_CREAT, 0644);
	char *pages;

	if (fd < 0 || ftruncate(fd, SPOOL_PAGES * PAGE))
		return -1;
	pages = mmap(NULL, SPOOL_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED)
		return -1;
	for (*answer = 0; *answer < SPOOL_PAGES; ++*answer)
		memset(pages + *answer * PAGE, *answer + 1, PAGE);
	return 0;
}

__attribute__((noinline)) int look_up(const char *key, long *answer)
{
	if (!*key)
		return -1;
	*answer = *nowhere; /* the fault */
	return 0;
}

/* Marks two pages of the stack, and keeps the second out of cores. */
__attribute__((noinline)) int look_up_secretly(long *answer)
{
	volatile char pages[2][PAGE] __attribute__((aligned(PAGE)));

	memset((char *)pages[0], 'P', PAGE);
	memset((char *)pages[1], 'S', PAGE);
	if (madvise((char *)pages[1], PAGE, MADV_DONTDUMP) || look_up("key", answer) < 0)
		return -1;
	return pages[0][0];
}

static void report_and_abort(int signo)
{
	abort();
}

__attribute__((noinline)) int execute(const char *line, long *answer)
{
	*answer = 0;
	if (!strncmp(line, "spool ", 6))
		return spool(line + 6, answer);
	if (!strcmp(line, "secret"))
		return look_up_secretly(answer);
	if (!strcmp(line, "undumpable"))
		return prctl(PR_SET_DUMPABLE, 0);
	if (!strcmp(line, "reporter"))
		return signal(SIGSEGV, report_and_abort) == SIG_ERR ? -1 : 0;
	if (!strcmp(line, "generated")) {
		/* Code that reads address 0, in no file. */
		char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		return code == MAP_FAILED ?
			       -1 :
			       ((int (*)(void *))memcpy(code, "\x8b\x07\xc3", 4))(NULL);
	}
	return look_up(line, answer);
}

int main(void)
{
	char line[PAGE];
	long answer;

	setbuf(stdout, NULL);
	while (printf("> ") && fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (execute(line, &answer) < 0)
			fputs("patient: the command failed\n", stderr);
		else
			printf("%ld\n", answer);
	}
	return 0;
}
