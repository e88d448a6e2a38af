// SPDX-License-Identifier: GPL-2.0-only
/*
 * An instance's address space: private mappings of a file whose offsets are the task's addresses.
 * Making one costs by the number of areas, whatever their size. Making it again costs by the number
 * that the last trial changed, and the others keep their page tables.
 */
#include "mirror.h"

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "areas.h"
#include "incident.h"
#include "pages.h"

#define MAP_MIRROR (MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE)

static vm_fault_t mirror_fault(struct vm_fault *vmf)
{
	vmf->page = pages_get(vmf->vma->vm_private_data, vmf->pgoff << PAGE_SHIFT);
	if (!vmf->page)
		return VM_FAULT_SIGBUS;
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct mirror_vm_ops = {
	.fault = mirror_fault,
};

/* Grown by mremap(), an area would show its neighbour. The flag also keeps areas from merging. */
static int mirror_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_MAYSHARE)
		return -EINVAL;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
#else
	vma->vm_flags |= VM_DONTEXPAND | VM_DONTDUMP;
#endif
	vma->vm_ops = &mirror_vm_ops;
	vma->vm_private_data = file->private_data;
	return 0;
}

static int mirror_release(struct inode *inode, struct file *file)
{
	incident_put(file->private_data);
	return 0;
}

/* Not the incident's own file: a mapping would keep that open, and close() would not decline. */
static const struct file_operations mirror_fops = {
	.owner = THIS_MODULE,
	.mmap = mirror_mmap,
	.release = mirror_release,
};

/* The first write to a mapping gives it an anon_vma. */
static bool is_pristine(const struct vm_area_struct *vma, const struct incident *in,
			const struct reprieve_area *area)
{
	return vma->vm_ops == &mirror_vm_ops && vma->vm_private_data == in && !vma->anon_vma &&
	       vma->vm_start == area->start && vma->vm_end == area->end &&
	       vma->vm_pgoff == area->start >> PAGE_SHIFT && areas_prot(vma) == area->prot;
}

static int map(struct file *file, unsigned long start, unsigned long end, unsigned long prot,
	       unsigned long flags)
{
	unsigned long result = vm_mmap(file, start, end - start, prot, flags, file ? start : 0);

	return IS_ERR_VALUE(result) ? (int)result : 0;
}

/*
 * A file's mapping cannot grow down. So the lowest page is anonymous, and may grow by what is left
 * of the limit.
 */
static int map_stack(struct file *file, const struct reprieve_area *area)
{
	struct incident *in = file->private_data;
	unsigned long rest = area->start + PAGE_SIZE, limit = in->likeness.stack_limit;
	struct page *lowest = pages_get(in, area->start);
	int err;

	if (!lowest)
		return -EIO;
	err = map(NULL, area->start, rest, area->prot, MAP_MIRROR | MAP_GROWSDOWN);
	if (!err && rest < area->end)
		err = map(file, rest, area->end, area->prot, MAP_MIRROR);
	if (err)
		return err;
	if (lowest != in->zeroes &&
	    copy_to_user((void __user *)(uintptr_t)area->start, page_address(lowest), PAGE_SIZE))
		return -EFAULT;
	if (limit != RLIM_INFINITY)
		limit -= min_t(unsigned long, limit, area->end - rest);
	WRITE_ONCE(current->signal->rlim[RLIMIT_STACK].rlim_cur, limit);
	return 0;
}

/* Leaves nothing mapped between @from and @area. */
static int map_area(struct file *file, unsigned long from, const struct reprieve_area *area)
{
	struct vm_area_struct *vma;
	bool pristine, stray;
	int err;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	vma = find_vma(current->mm, from);
	stray = vma && vma->vm_start < area->start;
	if (stray)
		vma = find_vma(current->mm, area->start);
	pristine = vma && is_pristine(vma, file->private_data, area);
	mmap_read_unlock(current->mm);

	err = stray && from < area->start ? vm_munmap(from, area->start - from) : 0;
	if (err || pristine)
		return err;
	if (area->flags & REPRIEVE_AREA_STACK)
		return map_stack(file, area);
	return map(file, area->start, area->end, area->prot, MAP_MIRROR);
}

int mirror_map(struct incident *in)
{
	struct file *file = anon_inode_getfile("[reprieve-mirror]", &mirror_fops, in, O_RDONLY);
	unsigned long from = 0;
	unsigned int i;
	int err = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	incident_get(in);
	for (i = 0; i < in->area_count && !err; i++) {
		err = map_area(file, from, &in->areas[i]);
		from = in->areas[i].end;
	}
	if (!err && from < TASK_SIZE)
		err = vm_munmap(from, TASK_SIZE - from);
	fput(file);
	return err;
}
