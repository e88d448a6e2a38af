// SPDX-License-Identifier: GPL-2.0-only
#include "ward.h"

#include <dirent.h>
#include <grp.h>
#include <poll.h>
#include <stdarg.h>

#include "daemon/sandbox.h"
#include "policy/control.h"
#include "base/file.h"
#include "base/places.h"
#include "record/field.h"

#define SETTINGS PLACE_SETTINGS "/reprieve.conf.d/50-stress.conf"
#define LOG "/run/reprieved.log"

pid_t daemon_pid;

char *format_path(char *path, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, PATH_MAX, format, arguments);
	va_end(arguments);
	return path;
}

static void join_cgroup(const char *cgroup)
{
	MUST(file_make_folder(PATH(CGROUPS "%s", cgroup), 0755) >= 0);
	write_file(PATH(CGROUPS "%s/cgroup.procs", cgroup), "0");
}

/* Returns whether it answered, and @flag was set if there is one. */
static bool daemon_says(const char *request, const char *flag)
{
	json_object *reply;
	bool said =
		!control_ask(request, PATIENCE_MS, &reply) && (!flag || field_flag(reply, flag));

	MUST(!*field_text(reply, "error"));
	json_object_put(reply);
	return said;
}

void daemon_configure(const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	write_file(SETTINGS, text);
	MUST(!daemon_pid || daemon_says(CONTROL_RELOAD, NULL));
}

static void daemon_check(void)
{
	int status;

	if (waitpid(daemon_pid, &status, WNOHANG)) {
		system("tail " LOG);
		errx(99, "the daemon ended with status %#x", status);
	}
}

void daemon_start(const char *cgroup)
{
	write_file(CGROUPS "cgroup.subtree_control", "+memory +pids");
	daemon_pid = fork();
	MUST(daemon_pid >= 0);
	if (!daemon_pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		join_cgroup(cgroup);
		MUST(freopen(LOG, "a", stderr));
		closefrom(STDERR_FILENO + 1);
		_exit(execlp("reprieved", "reprieved", NULL));
	}
	MUST(EVENTUALLY((daemon_check(), daemon_says(CONTROL_STATUS, NULL))));
}

void daemon_end(int signo)
{
	daemon_check();
	kill(daemon_pid, signo);
	MUST(victim_status(daemon_pid) == (signo == SIGKILL ? SIGKILL : 0));
	daemon_pid = 0;
}

bool daemon_is_idle(void)
{
	daemon_check();
	return read_number(MODULE_REFERENCES) == 1 && daemon_says(CONTROL_STATUS, "idle");
}

struct census census_take(void)
{
	struct census census = {};
	DIR *processes = opendir("/proc");
	struct stat status;

	MUST(processes);
	for (struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = atoi(entry->d_name);

		if (!pid || fstatat(dirfd(processes), entry->d_name, &status, 0) ||
		    !sandbox_owns(status.st_uid))
			continue;
		MUST(census.workers + census.instances < ARRAY_SIZE(census.worker));
		if (status.st_uid == SANDBOX_FIRST_UID + pid)
			census.worker[census.workers++] = pid;
		else
			census.instance[census.instances++] = pid;
	}
	closedir(processes);
	return census;
}

unsigned int count_entries(const char *folder)
{
	DIR *entries = opendir(folder);
	unsigned int count = 0;

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		count += *entry->d_name != '.';
	if (entries)
		closedir(entries);
	return count;
}

long sum_labelled(const char *path, const char *label)
{
	static char text[1 << 16];
	long sum = 0;

	MUST(file_read(AT_FDCWD, path, text, sizeof(text)) > 0);
	for (const char *at = text; (at = strstr(at, label));)
		sum += atol(at += strlen(label));
	return sum;
}

/* Returns false at the end of its output. */
static bool hear(struct crasher *crasher, struct crasher_word *word)
{
	if (poll(&(struct pollfd){ crasher->words, POLLIN }, 1, PATIENCE_MS) != 1) {
		system(PATH("cd /proc/%d/task && grep State */status; cat */stack", crasher->pid));
		errx(99, "crasher %d is stuck", crasher->pid);
	}
	return read(crasher->words, word, sizeof(*word)) == sizeof(*word);
}

static _Noreturn void become_crasher(uid_t uid, const char *cgroup, bool siblings)
{
	/* Its user may have no way to the file. */
	int program = open(CRASHER, O_PATH | O_CLOEXEC);

	join_cgroup(cgroup);
	MUST(freopen("/run/crashers.log", "a", stderr));
	MUST(!setgroups(0, NULL) && !setgid(uid) && !setuid(uid));
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
	fexecve(program, (char *[]){ "crasher", siblings ? "siblings" : NULL, NULL }, environ);
	err(99, CRASHER);
}

void crasher_start(struct crasher *crasher, uid_t uid, const char *cgroup, bool siblings)
{
	struct crasher_word word;
	int in[2], out[2];

	MUST(!pipe(in) && !pipe(out));
	*crasher = (struct crasher){ .pid = fork(), .requests = in[1], .words = out[0] };
	MUST(crasher->pid >= 0);
	if (!crasher->pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		become_crasher(uid, cgroup, siblings);
	}
	close(in[0]);
	close(out[1]);
	MUST(hear(crasher, &word) && word.news == CRASHER_READY);
	crasher->sibling = word.number;
}

void crasher_crash(struct crasher *crasher)
{
	struct crasher_word word;

	MUST(write(crasher->requests, "k", 1) == 1 && hear(crasher, &word));
	MUST(word.news == CRASHER_CRASHING && word.number == ++crasher->count);
}

bool crasher_survives(struct crasher *crasher)
{
	struct crasher_word word;

	if (!hear(crasher, &word)) {
		crasher_reap(crasher);
		return false;
	}
	MUST(word.news == CRASHER_FAILED && word.number == crasher->count);
	return true;
}

void crasher_reap(struct crasher *crasher)
{
	close(crasher->requests);
	crasher->status = victim_status(crasher->pid);
	close(crasher->words);
	crasher->pid = 0;
}
