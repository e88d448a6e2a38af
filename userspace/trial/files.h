/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial's descriptors: the task's, as the trial has changed them, and those that it has made. */
#ifndef TRIAL_FILES_H
#define TRIAL_FILES_H

#include "context/context.h"
#include "trial/contents.h"

enum {
	CHANNEL_SIZE = 512
};

/* What the threads of the task write to each other. An eventfd's holds its counter. */
struct channel {
	size_t size;
	unsigned char bytes[CHANNEL_SIZE];
};

struct watch {
	struct watch *next;
	struct epoll_entry entry;
	bool deleted;
	uint64_t reported; /* one more than the count of changes when it last fired */
};

struct file {
	enum descriptor_kind kind;
	struct descriptor *origin; /* NULL if the trial made it */
	int own; /* for reading a file that the trial opened, or -1 */
	int flags;
	off_t offset;
	struct contents contents;
	bool dispensable; /* it has no name, or is a history of commands */
	bool log_like;
	bool timed; /* it has been sent text that tells the time */
	bool random; /* a device that gives random bytes */
	bool armed; /* a timer that is running */
	bool locked, lock_known;
	uint64_t drafted; /* bytes written to a draft */
	bool used; /* it leads to a peer, and has been connected or written to */
	bool sent; /* the latter */
	bool shut; /* by shutdown(), in both directions */

	struct channel input;
	struct file *reader; /* of a pipe, a pair or an eventfd that stays within the task */
	bool reader_known;

	struct watch *watches; /* of an epoll descriptor */
	struct file *next_opened;
};

struct files {
	struct context *context;
	struct table by_number, by_origin;
	struct file *opened;
	int closed_from, closed_to; /* a range of the task's that it has closed */
	int limit; /* the trial has used no number from this one on */
	uint64_t changes; /* how often something has become readable */
};

void files_deinit(struct files *files);

/* NULL if it is not open. */
struct file *files_get(struct files *files, int fd);
/* What the program takes for the standard stream @fd, or NULL. */
struct file *files_standard(struct files *files, int fd);
/* With a NULL @file, closes @fd. */
void files_set(struct files *files, int fd, struct file *file);
/* Takes over @own, unless it is negative. */
struct file *files_make(struct files *files, enum descriptor_kind kind, int flags, int own);
/* Gives @file a free number from @lowest on, and returns that. */
int files_install(struct files *files, struct file *file, int lowest);

/* A descriptor of ours to ask the kernel about, or a negative number. */
int file_own(struct files *files, struct file *file);
ssize_t file_pread(struct files *files, struct file *file, void *buffer, size_t size, off_t offset);
/* Where writes to @file arrive within the task, or NULL. */
struct file *file_reader(struct files *files, struct file *file);
/* Makes @bytes ready to be read from @file. */
void file_receive(struct files *files, struct file *file, const char *bytes, size_t size);
/* Whether what is read from @file is written by the task itself. */
bool file_is_internal(struct files *files, struct file *file);
/* Whether reading @fd is reading the program's commands. */
bool file_is_input(struct files *files, int fd, const struct file *file);
bool file_is_locked(struct files *files, struct file *file);
/* Whether both are the same pipe, terminal or file. */
bool file_same(const struct file *a, const struct file *b);
/* The number by which outcomes know it, or -1 if the trial made it. */
static inline int file_alias(const struct file *file)
{
	return file->origin ? file->origin->alias : -1;
}

/* The events of poll() that hold for @file. */
unsigned int file_events(const struct file *file);

#endif
