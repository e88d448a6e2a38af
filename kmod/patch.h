/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_PATCH_H
#define _REPRIEVE_PATCH_H

#include <linux/reprieve.h>

struct incident;
struct patch;

/* Reads and checks a patch, in the worker's context. The result is freed by kvfree(). */
struct patch *patch_from_user(struct incident *in, const struct reprieve_patch __user *from);
/* For the frozen thread. If this fails, the task is as it was, but for a longer stack. */
int patch_apply(struct incident *in, const struct patch *patch);

#endif
