/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_FILES_H
#define _REPRIEVE_FILES_H

#include <linux/reprieve.h>

struct file;
struct incident;

long files_list(struct incident *in, __s32 __user *entries, u64 capacity);

/* Each returns a reference to a file, or an ERR_PTR(). */
struct file *files_borrow(struct incident *in, unsigned long fd);
struct file *files_open_code(struct incident *in, unsigned long address);
struct file *files_open_path(struct incident *in, const struct reprieve_open __user *from);

#endif
