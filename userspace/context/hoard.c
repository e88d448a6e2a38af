// SPDX-License-Identifier: GPL-2.0-only
#include "context/hoard.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	MIN_HOARD = 256,
	MAX_HOARD = 64 << 10,
	MAX_FILES = 4, /* that read each other */
};

bool hoard_is_likely(struct context *context)
{
	return context->turns &&
	       descriptors_limit(&context->descriptors) > (int)MAX(context->turns / 2, MIN_HOARD);
}

/* Returns 0 for anything but a file that is only read. No note is kept, as there are thousands. */
static ino_t inode_of(struct incident *in, int fd)
{
	int own = in->ops->borrow(in, fd);
	struct stat status;
	bool is_read = !fstat(own, &status) && S_ISREG(status.st_mode) &&
		       (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY;

	close(own);
	return is_read ? status.st_ino : 0;
}

static int find_lowest(struct incident *in, int high)
{
	ino_t inodes[MAX_FILES];
	int fd = high - MAX_FILES;

	for (int i = 0; i < MAX_FILES; i++)
		if (!(inodes[i] = inode_of(in, high - i)))
			return high;
	for (bool known = true; known && fd > STDERR_FILENO; fd -= known) {
		ino_t inode = inode_of(in, fd);

		known = false;
		for (int i = 0; i < MAX_FILES; i++)
			known |= inode == inodes[i];
	}
	return fd + 1;
}

/* The newest streams come first. exit() would seek in whatever then has their numbers. */
static bool skip_streams(struct program *program, struct hoard *hoard)
{
	FILE stream;

	hoard->list = program_libc_symbol(program, "_IO_list_all");
	hoard->next_stream = program_word(program, hoard->list);
	for (uint64_t at = hoard->next_stream, left = hoard->high; left; left--) {
		if (!program_read(program, at, &stream, sizeof(stream)))
			return false;
		at = (uint64_t)stream._chain;
		if (stream._fileno >= hoard->low)
			hoard->next_stream = at;
		else if (stream._fileno >= 0)
			return true;
	}
	return false;
}

struct hoard hoard_find(struct context *context)
{
	struct hoard hoard = { .high = descriptors_limit(&context->descriptors) - 1 };

	if (hoard.high > MAX_HOARD)
		return (struct hoard){ 0 };
	hoard.low = find_lowest(context->incident, hoard.high) + MAX_FILES;
	if (hoard.low >= MIN_HOARD || !skip_streams(&context->program, &hoard))
		return (struct hoard){ 0 };
	return hoard;
}
