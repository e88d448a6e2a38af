// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/watchdog.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alarm.h"
#include "base/clock.h"

enum {
	GRACE_MS = 10000,
	LAST_WORDS_MS = 1000,
};

/* Only SIGKILL ends a wait for a file system that a held thread serves. */
static struct alarm warning = { SIGXCPU }, end = { SIGKILL };

static void give_up(int signo, siginfo_t *info, void *context)
{
	static const char last_words[] =
		"reprieve: the tracer is stuck and gives up; the command is no longer protected\n";

	if (info->si_code != SI_TIMER)
		return;
	(void)!write(STDERR_FILENO, last_words, sizeof(last_words) - 1);
	_exit(EXIT_FAILURE);
}

static void catch_warning(void)
{
	struct sigaction action = { .sa_sigaction = give_up, .sa_flags = SA_SIGINFO | SA_RESTART };
	sigset_t set;

	sigaction(warning.signo, &action, NULL);
	sigemptyset(&set);
	sigaddset(&set, warning.signo);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void watchdog_start(unsigned int expected_ms)
{
	uint64_t at_ms = clock_ms() + expected_ms + GRACE_MS;

	if (!warning.made)
		catch_warning();
	alarm_set(&warning, at_ms);
	alarm_set(&end, at_ms + LAST_WORDS_MS);
}

void watchdog_stop(void)
{
	alarm_set(&warning, 0);
	alarm_set(&end, 0);
}
