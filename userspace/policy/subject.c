// SPDX-License-Identifier: GPL-2.0-only
#include "policy/subject.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "policy/target.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_THREADS = 20,
	STAT_START = 22
};
enum {
	PF_FORKNOEXEC = 0x40
};

static int open_process(pid_t pid)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 ? fd : -errno;
}

static int read_stat(int process, uint64_t fields[STAT_START + 1], char name[64])
{
	char text[1024], *first, *last;
	ssize_t size = file_read(process, "stat", text, sizeof(text));

	if (size < 0)
		return size;
	/* The name is not quoted, and may itself hold brackets. */
	first = strchr(text, '(');
	last = strrchr(text, ')');
	if (!first || !last || strlen(last) < 4)
		return -EBADMSG;
	snprintf(name, 64, "%.*s", (int)(last - first - 1), first + 1);
	fields[STAT_STATE] = (unsigned char)last[2];
	last += 3;
	for (int i = STAT_PARENT; i <= STAT_START; i++)
		fields[i] = strtoull(last, &last, 10);
	return 0;
}

static int read_ids(int process, struct subject *subject)
{
	char text[2048];
	ssize_t size = file_read(process, "status", text, sizeof(text));
	struct stat status;

	if (size < 0)
		return size;
	subject->uid = file_labelled(text, "\nUid:");
	subject->gid = file_labelled(text, "\nGid:");
	/* The files of a process that is not dumpable belong to root, and others to its euid. */
	subject->dumpable =
		!fstatat(process, "status", &status, 0) && status.st_uid == subject->uid;
	return 0;
}

static void read_auxv(int process, struct subject *subject)
{
	ssize_t size = file_read(process, "auxv", subject->auxv, sizeof(subject->auxv));

	subject->auxv_size = size > 0 ? size : 0;
}

uint64_t subject_auxv(const struct subject *subject, uint64_t type)
{
	for (size_t i = 0; i + 1 < subject->auxv_size / sizeof(uint64_t); i += 2)
		if (subject->auxv[i] == type)
			return subject->auxv[i + 1];
	return 0;
}

static void read_core_limit(int process, struct subject *subject)
{
	char text[2048];

	if (file_read(process, "limits", text, sizeof(text)) > 0)
		subject->core_limit = file_labelled(text, "\nMax core file size");
}

static void read_dump_filter(int process, struct subject *subject)
{
	char text[16];

	if (subject->core_limit && file_read(process, "coredump_filter", text, sizeof(text)) > 0)
		subject->dump_filter = strtoul(text, NULL, 16);
}

static void read_program(int process, char program[PATH_MAX])
{
	static const char deleted[] = " (deleted)";
	ssize_t size = readlinkat(process, "exe", program, PATH_MAX - 1);

	/* An upgrade replaces the file, and the program keeps its rules. */
	if (size > (ssize_t)sizeof(deleted) && target_ends_with(program, deleted))
		program[size - strlen(deleted)] = '\0';
}

static void read_cgroup(int process, char cgroup[PATH_MAX])
{
	char text[3 * PATH_MAX] = "\n";
	const char *line;

	if (file_read(process, "cgroup", text + 1, sizeof(text) - 1) < 0)
		return;
	/* The kernel refuses a line end in a cgroup's name, so this line cannot be forged. */
	line = strstr(text, "\n0::");
	if (line)
		snprintf(cgroup, PATH_MAX, "%.*s", (int)strcspn(line + 4, "\n"), line + 4);
}

void subject_name_unit(struct subject *subject)
{
	const char *rest = subject->cgroup;
	char *unit = subject->unit;

	do
		rest = target_next_part(rest, unit);
	while (rest && target_ends_with(unit, ".slice"));
	if (!rest || !target_is_unit(unit))
		*unit = '\0';
}

int subject_read(struct subject *subject, pid_t pid)
{
	uint64_t fields[STAT_START + 1] = { 0 };
	int process = open_process(pid), err;

	memset(subject, 0, sizeof(*subject));
	subject->pid = pid;
	if (process < 0)
		return process;
	err = read_stat(process, fields, subject->name) ?: read_ids(process, subject);
	if (!err) {
		subject->parent = fields[STAT_PARENT];
		subject->start = fields[STAT_START];
		subject->execed = !(fields[STAT_FLAGS] & PF_FORKNOEXEC);
		read_auxv(process, subject);
		read_core_limit(process, subject);
		read_dump_filter(process, subject);
		read_program(process, subject->program);
		read_cgroup(process, subject->cgroup);
		subject_name_unit(subject);
	}
	close(process);
	return err;
}

void subject_complete(struct subject *subject)
{
	uint64_t fields[STAT_START + 1] = { 0 };
	int process = open_process(subject->pid);
	char name[64];

	if (process < 0)
		return;
	subject->execed =
		!read_stat(process, fields, name) && !(fields[STAT_FLAGS] & PF_FORKNOEXEC);
	if (subject->core_limit)
		read_auxv(process, subject);
	read_dump_filter(process, subject);
	close(process);
}

bool subject_is_main(const struct subject *subject)
{
	char cgroup[PATH_MAX] = "";
	int parent;

	/* A scope, such as a login session or a container, has no main process. */
	if (!target_ends_with(subject->cgroup, ".service"))
		return subject->execed;
	parent = open_process(subject->parent);
	if (parent < 0)
		return false;
	read_cgroup(parent, cgroup);
	close(parent);
	return strcmp(cgroup, subject->cgroup) != 0;
}

bool subject_lives(pid_t pid, uint64_t start)
{
	uint64_t fields[STAT_START + 1] = { 0 };
	int process = open_process(pid), err;
	char name[64];

	if (process < 0)
		return false;
	err = read_stat(process, fields, name);
	close(process);
	/* A main thread that has left the others running is a zombie too. */
	return !err && fields[STAT_START] == start &&
	       (fields[STAT_STATE] != 'Z' || fields[STAT_THREADS] > 1);
}

const char *subject_veto(const struct subject *subject)
{
	return subject_auxv(subject, AT_SECURE) ? "it is a set-id program" : NULL;
}
