/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_PAGES_H
#define _REPRIEVE_PAGES_H

#include <linux/types.h>

struct incident;
struct page;

/* For the frozen thread, once the areas are known. */
int pages_init(struct incident *in);
void pages_free(struct incident *in);

/*
 * Returns a copy of the task's page at @address, whatever its protection. It must not be written,
 * and lives as long as @in. Returns NULL where the task would get SIGBUS, past the incident's
 * limit, and once it is decided.
 */
struct page *pages_get(struct incident *in, unsigned long address);

/* Reads up to the first page that fails or has no access. Fails with -EIO if that is the first. */
ssize_t pages_read(struct incident *in, unsigned long address, char __user *buffer, size_t size);

#endif
