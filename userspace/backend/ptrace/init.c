// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/init.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void serve(pid_t command, const sigset_t *all)
{
	/* A reader of the command's output must see its end when the command closes it. */
	close_range(0, ~0U, 0);
	for (;;) {
		siginfo_t info;
		int signo = sigwaitinfo(all, &info), status;
		pid_t ended;

		/* What a terminal sends to a group that we share has reached the command too. */
		if (signo > 0 && signo != SIGCHLD && (info.si_code != SI_KERNEL || getpgrp()))
			kill(command, signo);
		while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
			if (ended == command)
				_exit(WIFEXITED(status) ? WEXITSTATUS(status) :
							  128 + WTERMSIG(status));
	}
}

/* In our group, the command would get each signal from the terminal twice. */
static void take_own_group(void)
{
	pid_t ours = getpgrp();

	/* A group from outside the namespace is the caller's job, which Ctrl-Z must still reach. */
	if (!ours)
		return;
	setpgid(0, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (tcgetpgrp(fd) == ours)
			tcsetpgrp(fd, getpgrp());
}

int init_stay_behind(void)
{
	struct sigaction on_child;
	sigset_t all, before;
	pid_t command;
	int error;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	command = fork();
	error = command < 0 ? -errno : 0;
	if (command > 0)
		serve(command, &all);
	if (!error)
		take_own_group();
	sigaction(SIGCHLD, &on_child, NULL);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error;
}
