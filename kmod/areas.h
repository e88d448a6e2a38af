/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_AREAS_H
#define _REPRIEVE_AREAS_H

#include <linux/reprieve.h>

struct incident;
struct vm_area_struct;

/* Records the current task's mappings in @in. */
/* As mmap() takes it. */
u32 areas_prot(const struct vm_area_struct *vma);
int areas_capture(struct incident *in);
const struct reprieve_area *areas_find(const struct incident *in, u64 address);
long areas_list(const struct incident *in, struct reprieve_area __user *entries, u64 capacity);

#endif
