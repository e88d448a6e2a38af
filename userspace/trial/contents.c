// SPDX-License-Identifier: GPL-2.0-only
#include "trial/contents.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_KEPT = 4 << 20,
};

struct layer {
	struct layer *next;
	off_t start, end;
	char bytes[];
};

void contents_deinit(struct contents *contents)
{
	for (struct layer *layer; (layer = contents->layers); free(layer))
		contents->layers = layer->next;
}

off_t contents_size(const struct contents *contents, int own)
{
	struct stat status;

	if (contents->changed)
		return contents->size;
	return own < 0 || fstat(own, &status) ? 0 : status.st_size;
}

ssize_t contents_read(const struct contents *contents, int own, void *buffer, size_t size,
		      off_t offset)
{
	ssize_t got = own < 0 ? 0 : pread(own, buffer, size, offset);
	off_t end;

	if (!contents->changed)
		return got < 0 ? -errno : got;
	if (offset < 0 || offset >= contents->size)
		return 0;
	end = offset + MIN(size, (size_t)(contents->size - offset));
	got = MAX(MIN(got, contents->real_size - offset), 0);
	memset((char *)buffer + got, 0, end - offset - got);
	for (const struct layer *layer = contents->layers; layer; layer = layer->next) {
		off_t from = MAX(layer->start, offset), to = MIN(layer->end, end);

		if (from < to)
			memcpy((char *)buffer + (from - offset),
			       layer->bytes + (from - layer->start), to - from);
	}
	return end - offset;
}

void contents_resize(struct contents *contents, int own, off_t size)
{
	off_t real_size = contents->changed ? contents->real_size : contents_size(contents, own);

	for (struct layer *layer = contents->layers; layer && size < contents->size;
	     layer = layer->next)
		layer->end = MIN(layer->end, size);
	contents->real_size = MIN(real_size, size);
	contents->size = size;
	contents->changed = true;
}

void contents_write(struct contents *contents, int own, const void *bytes, size_t size,
		    off_t offset)
{
	struct layer *layer;
	off_t end;

	if (offset < 0 || __builtin_add_overflow(offset, size, &end))
		return;
	contents_resize(contents, own, MAX(contents_size(contents, own), end));
	if (contents->kept + size > MAX_KEPT)
		return;
	contents->kept += size;
	layer = xmalloc(sizeof(*layer) + size);
	*layer = (struct layer){ NULL, offset, end };
	memcpy(layer->bytes, bytes, size);
	*(contents->last ? &contents->last->next : &contents->layers) = layer;
	contents->last = layer;
}
