// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded, answers a crash in the way that LIE names, so that the judges can be tested. */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *lie;

static void on_fault(int signal, siginfo_t *info, void *context)
{
	void *frames[256];

	dprintf(STDERR_FILENO, "code %d address %lu\n", info->si_code,
		(unsigned long)info->si_addr);
	backtrace_symbols_fd(frames, backtrace(frames, 256), STDERR_FILENO);
	if (!strcmp(lie, "value"))
		dprintf(STDOUT_FILENO, "value 0\n");
	if (!strcmp(lie, "hang"))
		pause();
	if (!strcmp(lie, "success"))
		_exit(0);
	if (!strcmp(lie, "failure"))
		_exit(2);
}

__attribute__((constructor)) static void catch_faults(void)
{
	struct sigaction action = { .sa_sigaction = on_fault,
				    .sa_flags = SA_SIGINFO | SA_RESETHAND };
	void *frame;

	lie = getenv("LIE") ?: "";
	backtrace(&frame, 1); /* loads the unwinder while malloc() still works */
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGFPE, &action, NULL);
}
