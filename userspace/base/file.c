// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	DRAFT_MAX = 32
};

ssize_t file_read(int folder, const char *name, void *buffer, size_t size)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t used = 0, got = 0;

	if (fd < 0)
		return -errno;
	while ((size_t)used < size - 1 &&
	       (got = read(fd, (char *)buffer + used, size - 1 - used)) > 0)
		used += got;
	((char *)buffer)[used] = '\0';
	if (got < 0)
		used = -errno;
	close(fd);
	return used;
}

uint64_t file_labelled(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	if (!line)
		return 0;
	line += strlen(label);
	line += strspn(line, " \t");
	return strncmp(line, "unlimited", 9) ? strtoull(line, NULL, 10) : UINT64_MAX;
}

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

int file_make_folder(const char *path, mode_t mode)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char part[PATH_MAX];

	if (fd >= 0 || errno != ENOENT)
		return fd >= 0 ? fd : -errno;
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		snprintf(part, sizeof(part), "%.*s", (int)(end - path), path);
		if (mkdir(part, mode) && errno != EEXIST)
			return -errno;
	}
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 ? fd : -errno;
}

static char *draft_name(char name[DRAFT_MAX])
{
	snprintf(name, DRAFT_MAX, FILE_DRAFT "%d", gettid());
	return name;
}

int file_begin(int folder, mode_t mode)
{
	char name[DRAFT_MAX];
	int fd;

	unlinkat(folder, draft_name(name), 0);
	fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return fd >= 0 ? fd : -errno;
}

int file_commit(int folder, int draft, const char *name, int err)
{
	char temporary[DRAFT_MAX];

	draft_name(temporary);
	if (close(draft) && !err)
		err = -errno;
	if (!err && renameat(folder, temporary, folder, name))
		err = -errno;
	if (err)
		unlinkat(folder, temporary, 0);
	return err;
}

int file_replace(const char *path, const char *name, const char *text, bool durable)
{
	int folder = file_make_folder(path, 0755), draft, err;

	if (folder < 0)
		return folder;
	err = draft = file_begin(folder, 0644);
	if (draft >= 0) {
		err = file_write_all(draft, text, strlen(text));
		if (!err && durable && fsync(draft))
			err = -errno;
		err = file_commit(folder, draft, name, err);
	}
	if (!err && durable && fsync(folder))
		err = -errno;
	close(folder);
	return err;
}
