// SPDX-License-Identifier: GPL-2.0-only
/*
 * The task's pages, copied on first touch and kept for the incident. The copy is charged to whoever
 * touches it. The task itself gets no new memory, and none of its pages is write-protected.
 */
#include "pages.h"

#include <linux/highmem.h>
#include <linux/hugetlb_inline.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>
#include <linux/version.h>

#include "areas.h"
#include "errand.h"
#include "incident.h"

enum {
	FETCH_TRIES = 4,
	CLOCK_TRIES = 16,
};

static long remote_page(struct mm_struct *mm, unsigned long address, unsigned int flags,
			struct page **page)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	return get_user_pages_remote(mm, address, 1, flags, page, NULL);
#else
	return get_user_pages_remote(mm, address, 1, flags, page, NULL, NULL);
#endif
}

/*
 * What a fault on a page of a file would find, if that takes no waiting. Faulting a hole of shared
 * memory would allocate it, at the task's expense.
 */
static struct page *unmapped_file_page(struct vm_area_struct *vma, unsigned long address)
{
	struct address_space *mapping = vma->vm_file->f_mapping;
	pgoff_t index = linear_page_index(vma, address);
	struct page *page;

	/* With an anon_vma, the task may have its own copy, in swap. */
	if (vma->anon_vma || !S_ISREG(mapping->host->i_mode) ||
	    index >= DIV_ROUND_UP(i_size_read(mapping->host), PAGE_SIZE))
		return ERR_PTR(-EAGAIN);
	if (mapping->host->i_sb->s_magic == TMPFS_MAGIC && !xa_load(&mapping->i_pages, index))
		return NULL;
	page = vma->vm_ops->map_pages == filemap_map_pages ? find_get_page(mapping, index) : NULL;
	if (page && PageUptodate(page) && !PageHWPoison(page))
		return page;
	if (page)
		put_page(page);
	return ERR_PTR(-EAGAIN);
}

/* Returns a reference to the page, NULL for zeroes, or -EAGAIN if a file has to supply it. */
static struct page *resident_page(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = vma_lookup(mm, address);
	struct page *page;
	bool served, sparse;
	long got;

	lockdep_assert_held(&mm->mmap_lock);
	if (!vma || vma->vm_flags & (VM_IO | VM_PFNMAP))
		return ERR_PTR(-EFAULT);
	served = userfaultfd_missing(vma) || userfaultfd_minor(vma);
	sparse = (vma_is_anonymous(vma) || is_vm_hugetlb_page(vma)) && !served;
	/* FOLL_DUMP swaps in, but fills no hole. A lost page must not pass for a hole. */
	got = remote_page(mm, address,
			  FOLL_FORCE | FOLL_HWPOISON | (sparse ? FOLL_DUMP : FOLL_NOFAULT), &page);
	if (got == 1)
		return page;
	/* A userfaultfd's handler may be a held thread, and asking it would be seen outside. */
	if (got != -EFAULT || served)
		return ERR_PTR(-EFAULT);
	if (sparse)
		return NULL;
	return vma->vm_file ? unmapped_file_page(vma, address) : ERR_PTR(-EAGAIN);
}

struct fetch {
	struct errand errand;
	unsigned long address;
	struct page *page;
};

/* Each fault is a first try, which waits without mmap_lock: a core dump needs that lock. */
static void fetch_run(struct errand *errand)
{
	const unsigned int flags = FAULT_FLAG_REMOTE | FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;
	struct fetch *fetch = container_of(errand, struct fetch, errand);
	struct mm_struct *mm = errand->incident->mm;
	vm_fault_t fault = 0;
	int tries;

	if (!mmget_not_zero(mm))
		return;
	for (tries = 0; tries < FETCH_TRIES && !(fault & VM_FAULT_ERROR); tries++) {
		mmap_read_lock(mm);
		fetch->page = resident_page(mm, fetch->address);
		if (fetch->page != ERR_PTR(-EAGAIN)) {
			mmap_read_unlock(mm);
			break;
		}
		fault = handle_mm_fault(vma_lookup(mm, fetch->address), fetch->address, flags,
					NULL);
		if (!(fault & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
			mmap_read_unlock(mm);
	}
	mmput(mm);
}

static void fetch_free(struct errand *errand)
{
	struct fetch *fetch = container_of(errand, struct fetch, errand);

	if (!IS_ERR_OR_NULL(fetch->page))
		put_page(fetch->page);
	kfree(fetch);
}

static struct page *fetch_page(struct incident *in, unsigned long address)
{
	struct fetch *fetch = kmalloc(sizeof(*fetch), GFP_KERNEL_ACCOUNT);
	struct page *page;
	int err;

	if (!fetch)
		return ERR_PTR(-ENOMEM);
	fetch->address = address;
	fetch->page = ERR_PTR(-ESRCH);
	err = errand_run(&fetch->errand, in, fetch_run, fetch_free);
	page = err ? ERR_PTR(err) : xchg(&fetch->page, NULL);
	errand_put(&fetch->errand);
	return page;
}

/* The caller may hold an instance's mmap_lock, so it does not wait for the task's. */
static struct page *original_page(struct incident *in, unsigned long address)
{
	struct page *page = ERR_PTR(-EAGAIN);

	if (!mmget_not_zero(in->mm))
		return ERR_PTR(-ESRCH);
	if (mmap_read_trylock(in->mm)) {
		page = resident_page(in->mm, address);
		mmap_read_unlock(in->mm);
	}
	mmput_async(in->mm);
	return page == ERR_PTR(-EAGAIN) ? fetch_page(in, address) : page;
}

static struct page *copy_of(struct incident *in, unsigned long address)
{
	struct page *original = original_page(in, address), *copy = NULL;

	if (IS_ERR(original))
		return NULL;
	if (!original) {
		get_page(in->zeroes);
		return in->zeroes;
	}
	if (atomic_add_unless(&in->page_count, 1, in->max_pages))
		copy = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
	if (copy)
		copy_highpage(copy, original);
	put_page(original);
	return copy;
}

/* Takes over the reference to @page, and returns the page that is kept for @address. */
static struct page *keep(struct incident *in, unsigned long address, struct page *page)
{
	struct page *first = xa_cmpxchg(&in->pages, address >> PAGE_SHIFT, NULL, page, GFP_KERNEL);

	if (!first)
		return page;
	put_page(page);
	return xa_is_err(first) ? NULL : first;
}

struct page *pages_get(struct incident *in, unsigned long address)
{
	struct page *page = xa_load(&in->pages, address >> PAGE_SHIFT);

	if (!page && !incident_decided(in)) {
		page = copy_of(in, address & PAGE_MASK);
		page = page ? keep(in, address, page) : NULL;
	}
	smp_rmb(); /* the copy is good only if the task was still frozen after it was made */
	return incident_decided(in) ? NULL : page;
}

ssize_t pages_read(struct incident *in, unsigned long address, char __user *buffer, size_t size)
{
	size_t done = 0;

	while (done < size && !fatal_signal_pending(current)) {
		const struct reprieve_area *area = areas_find(in, address + done);
		struct page *page = area && area->prot ? pages_get(in, address + done) : NULL;
		size_t offset = offset_in_page(address + done);
		size_t part = min(size - done, PAGE_SIZE - offset);

		if (!page)
			break;
		if (copy_to_user(buffer + done, page_address(page) + offset, part))
			return -EFAULT;
		done += part;
		cond_resched();
	}
	return done || !size ? done : -EIO;
}

/*
 * ktime_get() waits out an update of the clock. So if the page is the same before and after, it
 * was not caught halfway, which would make the vDSO spin.
 */
static bool read_clock_page(void *to, void *scratch, const void __user *from)
{
	int tries;

	for (tries = 0; tries < CLOCK_TRIES && !copy_from_user(to, from, PAGE_SIZE); tries++) {
		ktime_get();
		if (!copy_from_user(scratch, from, PAGE_SIZE) && !memcmp(to, scratch, PAGE_SIZE))
			return true;
	}
	return false;
}

/*
 * The vDSO's data is not ordinary memory, so only the task can read it. From a copy, the fine
 * clocks run on by the cycle counter, and the coarse ones stay at the time of the fault.
 */
static int copy_clock(struct incident *in, const struct reprieve_area *area)
{
	void *scratch = kmalloc(PAGE_SIZE, GFP_KERNEL);
	unsigned long address;

	if (!scratch)
		return -ENOMEM;
	for (address = area->start; address < area->end; address += PAGE_SIZE) {
		struct page *page = alloc_page(GFP_KERNEL);

		if (page && read_clock_page(page_address(page), scratch, (void __user *)address))
			keep(in, address, page);
		else if (page)
			put_page(page);
	}
	kfree(scratch);
	return 0;
}

int pages_init(struct incident *in)
{
	unsigned int i;
	int err = 0;

	in->zeroes = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!in->zeroes)
		return -ENOMEM;
	for (i = 0; i < in->area_count && !err; i++)
		if (in->areas[i].flags & REPRIEVE_AREA_CLOCK)
			err = copy_clock(in, &in->areas[i]);
	return err;
}

void pages_free(struct incident *in)
{
	unsigned long index;
	struct page *page;

	xa_for_each(&in->pages, index, page) {
		put_page(page);
		cond_resched();
	}
	xa_destroy(&in->pages);
	if (in->zeroes)
		put_page(in->zeroes);
}
