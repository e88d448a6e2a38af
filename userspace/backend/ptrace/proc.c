// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Fields of "stat", numbered as in proc(5). */
enum {
	STAT_NAME = 2,
	STAT_FLAGS = 9,
	STAT_SIGCATCH = 34,
};

enum {
	PF_IO_WORKER = 0x10,
	/* What serves a whole process is opened before its thousands of clients come. */
	EARLY_DESCRIPTORS = 64,
	SHORT_DIRENT = 24, /* bytes, for a name of up to four digits */
};

char *proc_path(char out[PROC_PATH_MAX], pid_t tid, const char *name)
{
	snprintf(out, PROC_PATH_MAX, "/proc/%d/%s", tid, name);
	return out;
}

char *proc_text(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL, buffer[4096];
	size_t room = 0;

	if (!file)
		return NULL;
	/* stdio would go by the block size that /proc claims, which is 1 KiB. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	if (getdelim(&text, &room, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

/* What follows @key, which starts with a line break. The kernel escapes those in a task's name. */
static const char *field(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? found + strlen(key) : "";
}

static uint64_t number(const char *text, const char *key, int base)
{
	return strtoull(field(text, key), NULL, base);
}

/* The last of an id's values, one for each pid namespace from ours inwards. */
static pid_t innermost(const char *values, bool *nested)
{
	char *next;
	pid_t id = strtol(values, &next, 10);

	*nested = *next == '\t';
	while (*next == '\t' && isdigit(next[1]))
		id = strtol(next, &next, 10);
	return id;
}

int proc_status(pid_t tid, struct proc_status *status)
{
	char *text = proc_text(PROC(tid, "status")), *next;

	if (!text)
		return -ESRCH;
	*status = (struct proc_status){
		.state = *field(text, "\nState:\t"),
		.pid = number(text, "\nTgid:", 10),
		.parent = number(text, "\nPPid:", 10),
		.tracer = number(text, "\nTracerPid:", 10),
		.threads = number(text, "\nThreads:", 10),
		.seccomp_filters = number(text, "\nSeccomp_filters:", 10),
		.no_new_privs = number(text, "\nNoNewPrivs:", 10),
		.ignored = number(text, "\nSigIgn:", 16),
		.caught = number(text, "\nSigCgt:", 16),
		.anonymous = number(text, "\nRssAnon:", 10) << 10,
		.page_tables = number(text, "\nVmPTE:", 10) << 10,
	};
	/* Strict mode has no filter to count. */
	if (number(text, "\nSeccomp:", 10) && !status->seccomp_filters)
		status->seccomp_filters = 1;
	sscanf(text, "Name:\t%63[^\n]", status->name);
	status->own_pid = innermost(field(text, "\nNStgid:"), &status->nested);
	status->own_tid = innermost(field(text, "\nNSpid:"), &status->nested);
	status->uid = strtoul(field(text, "\nUid:"), &next, 10);
	status->euid = strtoul(next, NULL, 10);
	status->gid = strtoul(field(text, "\nGid:"), NULL, 10);
	free(text);
	return 0;
}

static uint64_t stat_field(pid_t tid, int wanted)
{
	static struct {
		pid_t tid;
		int fd;
	} last = { .fd = -1 };
	char text[1024], *at;
	/* The descriptor stays with its task, so a read fails if the id has been reused. */
	ssize_t size = tid == last.tid ? pread(last.fd, text, sizeof(text) - 1, 0) : -1;

	if (size <= 0) {
		close(last.fd);
		/* The thread's own file, as that of the process adds up all threads. */
		snprintf(text, sizeof(text), "/proc/%d/task/%d/stat", tid, tid);
		last.fd = open(text, O_RDONLY | O_CLOEXEC);
		last.tid = tid;
		size = pread(last.fd, text, sizeof(text) - 1, 0);
	}
	at = size > 0 ? memrchr(text, ')', size) : NULL;
	if (at)
		text[size] = '\0';
	for (int number = STAT_NAME; at && number < wanted; number++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

bool proc_catches(pid_t tid, int signo)
{
	return stat_field(tid, STAT_SIGCATCH) & signal_bit(signo);
}

bool proc_is_io_worker(pid_t tid)
{
	return stat_field(tid, STAT_FLAGS) & PF_IO_WORKER;
}

bool proc_has_userfaultfd(pid_t tid)
{
	static const char wanted[] = "anon_inode:[userfaultfd]";
	int folder = open(PROC(tid, "fd"), O_RDONLY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[EARLY_DESCRIPTORS * SHORT_DIRENT];
	/* readdir() would have the kernel list a thousand. */
	ssize_t size = getdents64(folder, entries, sizeof(entries));
	const struct dirent64 *entry;
	bool found = false;

	for (ssize_t at = 0; at < size && !found; at += entry->d_reclen) {
		char link[sizeof(wanted) + 1] = "";

		entry = (const struct dirent64 *)(entries + at);
		found = readlinkat(folder, entry->d_name, link, sizeof(wanted)) > 0 &&
			!strcmp(link, wanted);
	}
	close(folder);
	return found;
}

static int is_number(const struct dirent *entry)
{
	return isdigit(entry->d_name[0]);
}

int proc_numbers(pid_t tid, const char *folder, int **list)
{
	struct dirent **entries;
	int count = scandir(PROC(tid, folder), &entries, is_number, NULL);

	if (count < 0)
		return -errno;
	*list = calloc(count + 1, sizeof(**list));
	for (int i = 0; i < count; i++) {
		if (*list)
			(*list)[i] = strtol(entries[i]->d_name, NULL, 10);
		free(entries[i]);
	}
	free(entries);
	return *list ? count : -ENOMEM;
}

/* @line is "start-end rwxp offset major:minor inode name". */
static void mapping_parse(char *line, struct mapping *mapping)
{
	unsigned int major, minor;

	mapping->start = strtoull(line, &line, 16);
	mapping->end = strtoull(line + !!*line, &line, 16);
	if (strnlen(line, 5) < 5)
		return;
	mapping->prot = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			(line[3] == 'x' ? PROT_EXEC : 0);
	mapping->flags = line[4] == 's' ? MAPPING_SHARED : 0;
	mapping->offset = strtoull(line + 5, &line, 16);
	major = strtoul(line, &line, 16);
	minor = strtoul(line + !!*line, &line, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	if (mapping->device)
		mapping->flags |= MAPPING_FILE;
	else if (!strcmp(line, "[stack]"))
		mapping->flags |= MAPPING_STACK;
	else if (!strcmp(line, "[vdso]"))
		mapping->flags |= MAPPING_VDSO;
}

int proc_mappings(pid_t tid, struct mapping **list)
{
	char *text = proc_text(PROC(tid, "maps")), *rest = text;
	int count = 0;

	if (!text)
		return -ESRCH;
	for (char *at = text; (at = strchr(at, '\n')); at++)
		count++;
	*list = calloc(count + 1, sizeof(**list));
	for (int i = 0; *list && i < count; i++)
		mapping_parse(strsep(&rest, "\n"), &(*list)[i]);
	free(text);
	return *list ? count : -ENOMEM;
}

uint64_t proc_auxv(pid_t tid, unsigned long type)
{
	FILE *file = fopen(PROC(tid, "auxv"), "re");
	Elf64_auxv_t entry;
	uint64_t value = 0;

	if (!file)
		return 0;
	while (!value && fread(&entry, sizeof(entry), 1, file))
		if (entry.a_type == type)
			value = entry.a_un.a_val;
	fclose(file);
	return value;
}

uint64_t proc_size(pid_t tid)
{
	char *text = proc_text(PROC(tid, "statm"));
	uint64_t pages = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	return pages;
}
