// SPDX-License-Identifier: GPL-2.0-only
#include "trial/files.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	CLOSED = 1,
	MAX_REUSE = 256,
};

void files_deinit(struct files *files)
{
	for (struct file *file = files->opened; file; file = file->next_opened) {
		contents_deinit(&file->contents);
		if (file->own >= 0)
			close(file->own);
	}
	table_deinit(&files->by_number);
	table_deinit(&files->by_origin);
}

struct file *files_make(struct files *files, enum descriptor_kind kind, int flags, int own)
{
	struct file *file = program_alloc(&files->context->program, sizeof(*file));

	*file = (struct file){ kind, .own = own, .flags = flags, .next_opened = files->opened };
	files->opened = file;
	if (kind == DESCRIPTOR_EVENT)
		file->reader = file;
	return file;
}

static struct file *from_origin(struct files *files, struct descriptor *origin)
{
	struct file *file =
		origin ? (struct file *)table_get(&files->by_origin, origin->alias) : NULL;

	if (file || !origin)
		return file;
	file = files_make(files, origin->kind, origin->flags, -1);
	file->origin = origin;
	file->offset = origin->offset;
	file->dispensable = !origin->stat.st_nlink ||
			    descriptor_is_history(&files->context->descriptors, origin);
	file->log_like = origin->log_like;
	file->random = origin->random;
	file->armed = origin->kind == DESCRIPTOR_TIMER &&
		      descriptor_is_armed(&files->context->descriptors, origin);
	*table_slot(&files->by_origin, origin->alias) = (uint64_t)file;
	return file;
}

/* CLOSED, a file that the trial has put there, or 0 for whatever the task has. */
static uint64_t entry_of(struct files *files, int fd)
{
	uint64_t entry = table_get(&files->by_number, fd);

	return !entry && fd >= files->closed_from && fd < files->closed_to ? CLOSED : entry;
}

struct file *files_get(struct files *files, int fd)
{
	uint64_t file = entry_of(files, fd);

	if (file)
		return file == CLOSED ? NULL : (struct file *)file;
	return from_origin(files, descriptors_get(&files->context->descriptors, fd));
}

struct file *files_standard(struct files *files, int fd)
{
	return files_get(files, descriptors_standard(&files->context->descriptors, fd));
}

void files_set(struct files *files, int fd, struct file *file)
{
	*table_slot(&files->by_number, fd) = file ? (uint64_t)file : CLOSED;
	files->limit = MAX(files->limit, fd + 1);
}

/* Only a number that the trial itself has freed is sure to be the lowest that a program expects. */
int files_install(struct files *files, struct file *file, int lowest)
{
	int fd = MAX(lowest, 0), last = fd + MAX_REUSE;

	files->limit = MAX(files->limit, descriptors_limit(&files->context->descriptors));
	while (fd < files->limit && entry_of(files, fd) != CLOSED)
		fd = fd == last ? files->limit : fd + 1;
	files_set(files, fd, file);
	return fd;
}

int file_own(struct files *files, struct file *file)
{
	return file->origin ? descriptor_own(&files->context->descriptors, file->origin) :
			      file->own;
}

ssize_t file_pread(struct files *files, struct file *file, void *buffer, size_t size, off_t offset)
{
	if (file->kind != DESCRIPTOR_FILE)
		return 0;
	return contents_read(&file->contents, file_own(files, file), buffer, size, offset);
}

struct file *file_reader(struct files *files, struct file *file)
{
	bool two_ended = file->kind == DESCRIPTOR_PIPE || file->kind == DESCRIPTOR_PAIR ||
			 file->kind == DESCRIPTOR_PEER;

	if (two_ended && file->origin && !file->reader_known)
		file->reader = from_origin(
			files, descriptors_other_end(&files->context->descriptors, file->origin));
	file->reader_known = true;
	return file->reader;
}

void file_receive(struct files *files, struct file *file, const char *bytes, size_t size)
{
	struct channel *channel = &file->input;

	/* One wake-up of an eventfd is as good as the sum of several. */
	if (file->kind == DESCRIPTOR_EVENT)
		channel->size = 0;
	size = MIN(size, CHANNEL_SIZE - channel->size);
	memcpy(channel->bytes + channel->size, bytes, size);
	channel->size += size;
	files->changes++;
}

bool file_is_internal(struct files *files, struct file *file)
{
	if (file->kind != DESCRIPTOR_PIPE || !file->origin)
		return file_reader(files, file);
	return descriptors_other_end(&files->context->descriptors, file->origin);
}

bool file_is_locked(struct files *files, struct file *file)
{
	if (!file->lock_known && file->origin && file->kind == DESCRIPTOR_FILE)
		file->locked = descriptor_is_locked(&files->context->descriptors, file->origin);
	file->lock_known = true;
	return file->locked;
}

bool file_same(const struct file *a, const struct file *b)
{
	if (!a || !b || !a->origin || !b->origin)
		return a == b;
	return descriptor_same(a->origin, b->origin);
}

/* A shell keeps its input under a high number. A server's terminals are its clients'. */
bool file_is_input(struct files *files, int fd, const struct file *file)
{
	if (file->kind == DESCRIPTOR_NULL)
		return false;
	if (file->kind == DESCRIPTOR_TERMINAL && fd)
		return !descriptors_serve(&files->context->descriptors);
	return !fd || file_same(file, files_standard(files, STDIN_FILENO));
}

unsigned int file_events(const struct file *file)
{
	if (file->shut)
		return POLLIN | POLLOUT | POLLHUP | POLLRDHUP;
	if (file->kind == DESCRIPTOR_LISTENER || file->kind == DESCRIPTOR_EPOLL ||
	    file->kind == DESCRIPTOR_OTHER || (file->kind == DESCRIPTOR_TIMER && !file->input.size))
		return 0;
	if (file->input.size || file->kind == DESCRIPTOR_FILE || file->kind == DESCRIPTOR_NULL)
		return POLLIN | POLLOUT;
	return POLLOUT;
}
