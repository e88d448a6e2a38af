// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/watchdog.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/terms.h"

enum {
	GRACE_S = 10
};

/* A second apart. Only SIGKILL ends a wait for a file system that a held thread serves. */
static struct alarm {
	int signo;
	bool made;
	timer_t timer;
} alarms[] = { { SIGXCPU }, { SIGKILL } };

static void give_up(int signo, siginfo_t *info, void *context)
{
	static const char last_words[] =
		"reprieve: the tracer is stuck and gives up; the command is no longer protected\n";

	if (info->si_code != SI_TIMER)
		return;
	(void)!write(STDERR_FILENO, last_words, sizeof(last_words) - 1);
	_exit(EXIT_FAILURE);
}

static void alarm_make(struct alarm *alarm)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = alarm->signo };

	if (alarm->signo != SIGKILL) {
		sigset_t set;

		sigaction(alarm->signo,
			  &(struct sigaction){ .sa_sigaction = give_up,
					       .sa_flags = SA_SIGINFO | SA_RESTART },
			  NULL);
		sigemptyset(&set);
		sigaddset(&set, alarm->signo);
		sigprocmask(SIG_UNBLOCK, &set, NULL);
	}
	alarm->made = !timer_create(CLOCK_MONOTONIC, &event, &alarm->timer);
}

void watchdog_start(unsigned int expected_ms)
{
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++) {
		struct itimerspec when = { .it_value.tv_sec = expected_ms / 1000 + GRACE_S + i };

		if (!alarms[i].made)
			alarm_make(&alarms[i]);
		if (alarms[i].made)
			timer_settime(alarms[i].timer, 0, &when, NULL);
	}
}

void watchdog_stop(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		if (alarms[i].made)
			timer_settime(alarms[i].timer, 0, &(struct itimerspec){ 0 }, NULL);
}
