// SPDX-License-Identifier: GPL-2.0-only
#include "policy/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/value.h"

enum {
	MAX_OUTPUT = 1 << 20,
	KILL_PATIENCE_MS = 1000,
	RETHROW_PAUSE_MS = 10
};

enum reply {
	REPLY_DEFAULT,
	REPLY_CONTINUE,
	REPLY_TERMINATE,
	REPLY_RETHROW,
	REPLY_COUNT
};

static const char *const reply_names[REPLY_COUNT] = { "default", "continue", "terminate",
						      "rethrow" };

static pid_t spawn(const char *program, char *const argv[], int input, int output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	pid_t pid;
	int err;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	err = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
	      posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	      posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	err = err ? ENOMEM : posix_spawnp(&pid, program, &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return err ? -err : pid;
}

pid_t command_spawn(const char *program, char *const argv[], const char *input, int output)
{
	/* Not a pipe, on which a command that does not read would keep us waiting. */
	int fd = memfd_create("incident", MFD_CLOEXEC);
	pid_t pid;

	if (fd < 0)
		return -errno;
	pid = file_write_all(fd, input, strlen(input)) ?: file_write_all(fd, "\n", 1);
	if (!pid) {
		lseek(fd, 0, SEEK_SET);
		pid = spawn(program, argv, fd, output < 0 ? STDERR_FILENO : output);
	}
	close(fd);
	return pid;
}

pid_t command_start(const char *command, const char *input, int output)
{
	char error[VALUE_MAX_ERROR];
	struct words words;

	if (value_words(command, &words, error) || !words.argv[0])
		return -EINVAL;
	return command_spawn(words.argv[0], words.argv, input, output);
}

static bool ends_by(int pidfd, uint64_t deadline_ms)
{
	struct pollfd process = { .fd = pidfd, .events = POLLIN };

	return pidfd >= 0 && TEMP_FAILURE_RETRY(poll(&process, 1, clock_left(deadline_ms))) > 0;
}

int command_wait(pid_t pid, uint64_t deadline_ms)
{
	int pidfd = pidfd_open(pid, 0), status, err = pidfd < 0 ? -errno : -ETIMEDOUT;

	if (ends_by(pidfd, deadline_ms)) {
		err = 0;
	} else {
		kill(-pid, SIGKILL);
		/* One that is stuck in the kernel stays a zombie rather than hold us. */
		ends_by(pidfd, clock_ms() + KILL_PATIENCE_MS);
	}
	if (waitpid(pid, &status, WNOHANG) != pid)
		err = err ?: -ECHILD;
	if (pidfd >= 0)
		close(pidfd);
	return err ?: status;
}

static int open_output(void)
{
	int fd = memfd_create("answer", MFD_CLOEXEC | MFD_ALLOW_SEALING), err;

	if (fd >= 0 && !ftruncate(fd, MAX_OUTPUT) && !fcntl(fd, F_ADD_SEALS, F_SEAL_GROW))
		return fd;
	err = -errno;
	if (fd >= 0)
		close(fd);
	return err;
}

/* The answer is the last line of the output. We share the offset at which that ended. */
static int read_reply(int output, char *why)
{
	off_t end = lseek(output, 0, SEEK_CUR);
	char tail[256] = "", *text, *line;
	off_t size = MIN(end, (off_t)sizeof(tail) - 1);
	int reply;

	if (size < 0 || pread(output, tail, size, end - size) < 0)
		return value_refuse(why, "gave an answer that cannot be read: %s", strerror(errno));
	text = value_trim(tail);
	line = strrchr(text, '\n') ?: text;
	reply = *line ? value_choice(line, reply_names, REPLY_COUNT, why) : REPLY_DEFAULT;
	if (reply < 0)
		value_refuse(why, "answered none of continue, terminate, rethrow and default");
	return reply;
}

static int ask_once(const char *command, const char *json, uint64_t deadline_ms, char *why)
{
	int output = open_output(), status, reply;
	pid_t pid = output < 0 ? output : command_start(command, json, output);

	status = pid < 0 ? pid : command_wait(pid, deadline_ms);
	if (status == -ETIMEDOUT)
		reply = value_refuse(why, "did not answer within its deadline");
	else if (status < 0)
		reply = value_refuse(why, "could not be run: %s", strerror(-status));
	else if (WIFSIGNALED(status))
		reply = value_refuse(why, "was killed by signal %d", WTERMSIG(status));
	else if (status)
		reply = value_refuse(why, "failed with status %d", WEXITSTATUS(status));
	else
		reply = read_reply(output, why);
	if (output >= 0)
		close(output);
	return reply;
}

enum answer command_ask(const char *command, const char *json, unsigned int limit_ms, char *reason,
			size_t size)
{
	uint64_t deadline_ms = clock_ms() + limit_ms;
	char why[VALUE_MAX_ERROR];
	int reply;

	while ((reply = ask_once(command, json, deadline_ms, why)) == REPLY_RETHROW) {
		poll(NULL, 0, MIN(RETHROW_PAUSE_MS, clock_left(deadline_ms)));
		if (!clock_left(deadline_ms)) {
			reply = value_refuse(why, "did not answer within its deadline");
			break;
		}
	}
	if (reply == REPLY_DEFAULT)
		return ANSWER_GO_ON;
	if (reply >= 0)
		snprintf(why, sizeof(why), "answered %s", reply_names[reply]);
	snprintf(reason, size, "the rule's handler %s", why);
	return reply == REPLY_CONTINUE ? ANSWER_CONTINUE : ANSWER_DECLINE;
}
