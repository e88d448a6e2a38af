// SPDX-License-Identifier: GPL-2.0-only
/* The task's mappings, listed once, so that the worker and every instance see the same ones. */
#include "areas.h"

#include <linux/bsearch.h>
#include <linux/delay.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "incident.h"

static_assert(VM_READ == PROT_READ && VM_WRITE == PROT_WRITE && VM_EXEC == PROT_EXEC);

u32 areas_prot(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_ACCESS_FLAGS) | arch_area_prot(vma);
}

static u32 area_flags(struct vm_area_struct *vma)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;
	unsigned long stack = vma->vm_mm->start_stack;
	u32 flags = 0;

	if (vma->vm_file)
		flags |= REPRIEVE_AREA_FILE;
	if (vma->vm_flags & VM_MAYSHARE)
		flags |= REPRIEVE_AREA_SHARED;
	if (vma->vm_flags & VM_GROWSDOWN && vma->vm_start <= stack && stack < vma->vm_end)
		flags |= REPRIEVE_AREA_STACK;
	if (vma->vm_flags & (VM_DONTDUMP | VM_IO))
		flags |= REPRIEVE_AREA_DONTDUMP;
	if (name && !strcmp(name, "[vdso]"))
		flags |= REPRIEVE_AREA_VDSO;
	if (name && strstarts(name, "[vvar"))
		flags |= REPRIEVE_AREA_CLOCK;
	return flags;
}

static void area_describe(struct reprieve_area *area, struct vm_area_struct *vma)
{
	*area = (struct reprieve_area){
		.start = vma->vm_start,
		.end = vma->vm_end,
		.prot = areas_prot(vma),
		.flags = area_flags(vma),
	};
	if (vma->vm_file) {
		area->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		area->device = new_encode_dev(file_inode(vma->vm_file)->i_sb->s_dev);
		area->inode = file_inode(vma->vm_file)->i_ino;
	}
}

/* Its holder may be waiting for a file system, and no other wait for the lock has a time limit. */
static bool lock_by_deadline(struct incident *in)
{
	while (!mmap_read_trylock(in->mm)) {
		if (time_after(jiffies, in->deadline) || fatal_signal_pending(current))
			return false;
		usleep_range(20, 100);
	}
	return true;
}

int areas_capture(struct incident *in)
{
	VMA_ITERATOR(iterator, in->mm, 0);
	struct vm_area_struct *vma;

	if (!lock_by_deadline(in))
		return -ETIME;
	in->areas = kvmalloc_array(in->mm->map_count, sizeof(*in->areas), GFP_KERNEL);
	while (in->areas && in->area_count < in->mm->map_count && (vma = vma_next(&iterator)))
		area_describe(&in->areas[in->area_count++], vma);
	mmap_read_unlock(in->mm);
	return in->areas ? 0 : -ENOMEM;
}

static int area_compare(const void *key, const void *element)
{
	const struct reprieve_area *area = element;
	const u64 *address = key;

	return *address < area->start ? -1 : *address >= area->end;
}

const struct reprieve_area *areas_find(const struct incident *in, u64 address)
{
	return bsearch(&address, in->areas, in->area_count, sizeof(*in->areas), area_compare);
}

long areas_list(const struct incident *in, struct reprieve_area __user *entries, u64 capacity)
{
	size_t size = min_t(u64, capacity, in->area_count) * sizeof(*entries);

	if (copy_to_user(entries, in->areas, size))
		return -EFAULT;
	return in->area_count;
}
