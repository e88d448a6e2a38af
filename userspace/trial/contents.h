/* SPDX-License-Identifier: GPL-2.0-only */
/* A file as one descriptor of a trial sees it: the real bytes, under what it has written itself. */
#ifndef TRIAL_CONTENTS_H
#define TRIAL_CONTENTS_H

#include <stdbool.h>
#include <sys/types.h>

struct contents {
	bool changed; /* the rest is valid */
	off_t size, real_size; /* the second is how much of the real file still shows */
	struct layer *layers, *last;
	size_t kept; /* bytes in those */
};

void contents_deinit(struct contents *contents);

/* In each, @own is a descriptor of the real file, or negative if there is none. */

off_t contents_size(const struct contents *contents, int own);
ssize_t contents_read(const struct contents *contents, int own, void *buffer, size_t size,
		      off_t offset);
/* Only the first megabytes are kept. Past that, the file reads as it did before. */
void contents_write(struct contents *contents, int own, const void *bytes, size_t size,
		    off_t offset);
void contents_resize(struct contents *contents, int own, off_t size);

#endif
