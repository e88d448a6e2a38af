/* SPDX-License-Identifier: GPL-2.0-only */
/* Small files, read and written whole. Failures are a negative errno. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define FILE_DRAFT ".draft-"

/* Reads at most @size - 1 bytes and ends them with a NUL. Returns their count. */
ssize_t file_read(int folder, const char *name, void *buffer, size_t size);

/* The number after @label in the @text of a file such as /proc/PID/status, or 0. */
uint64_t file_labelled(const char *text, const char *label);

int file_write_all(int fd, const void *data, size_t size);

/* Opens the folder @path. It and its parents are made with @mode if they are missing. */
int file_make_folder(const char *path, mode_t mode);

/*
 * A file is replaced whole or not at all: write to the descriptor from file_begin(), then pass it
 * to file_commit() with the outcome @err of the writing. That closes it, and puts it in place
 * unless @err is set. A writer that is killed leaves a file whose name starts with FILE_DRAFT.
 */
int file_begin(int folder, mode_t mode);
int file_commit(int folder, int draft, const char *name, int err);

/* Replaces @name in the folder @path with @text, for all to read. @durable waits for the disk. */
int file_replace(const char *path, const char *name, const char *text, bool durable);

#endif
