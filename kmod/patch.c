// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rewriting the task. Every step that can fail comes before the first that shows, and none waits
 * for a file system or a userfaultfd, since the deadline no longer guards the task.
 */
#include "patch.h"

#include <linux/highmem.h>
#include <linux/mman.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "areas.h"
#include "incident.h"
#include "pages.h"
#include "signals.h"

struct patch {
	struct reprieve_patch head;
	u8 bytes[];
};

/* The part of a write that falls in one page. */
struct piece {
	struct page *page;
	unsigned int offset, size;
};

struct pieces {
	unsigned int count;
	struct piece at[REPRIEVE_MAX_BYTES / PAGE_SIZE + 2 * REPRIEVE_MAX_WRITES];
};

static bool range_valid(const struct reprieve_range *range, u64 max_size)
{
	return range->size <= max_size && range->address <= TASK_SIZE_MAX - range->size;
}

/* Returns the size of the writes. */
static long head_check(const struct incident *in, const struct reprieve_patch *head)
{
	unsigned int i;
	long size = 0;

	if (!arch_regs_valid(&in->info.thread.regs, &head->regs) ||
	    head->loan_count > REPRIEVE_MAX_LOANS || head->write_count > REPRIEVE_MAX_WRITES)
		return -EINVAL;
	for (i = 0; i < head->loan_count; i++) {
		const struct reprieve_range *loan = &head->loans[i];

		if (!range_valid(loan, REPRIEVE_MAX_LOAN_BYTES) || !loan->size ||
		    !PAGE_ALIGNED(loan->address | loan->size))
			return -EINVAL;
	}
	for (i = 0; i < head->write_count; i++) {
		if (!range_valid(&head->writes[i], REPRIEVE_MAX_BYTES - size))
			return -EINVAL;
		size += head->writes[i].size;
	}
	return size;
}

/* Brings in the pages of files that @write touches, while the deadline still bounds the wait. */
static void prefetch_write(struct incident *in, const struct reprieve_range *write)
{
	u64 at;

	for (at = write->address & PAGE_MASK; at < write->address + write->size; at += PAGE_SIZE) {
		const struct reprieve_area *area = areas_find(in, at);

		if (area && area->flags & REPRIEVE_AREA_FILE)
			pages_get(in, at);
	}
}

struct patch *patch_from_user(struct incident *in, const struct reprieve_patch __user *from)
{
	struct reprieve_patch head;
	struct patch *patch;
	unsigned int i;
	long size;

	if (in->info.flags & REPRIEVE_BARRED)
		return ERR_PTR(-EPERM);
	if (copy_from_user(&head, from, sizeof(head)))
		return ERR_PTR(-EFAULT);
	size = head_check(in, &head);
	if (size < 0)
		return ERR_PTR(size);
	patch = kvmalloc(struct_size(patch, bytes, size), GFP_KERNEL_ACCOUNT);
	if (!patch)
		return ERR_PTR(-ENOMEM);
	patch->head = head;
	if (copy_from_user(patch->bytes, u64_to_user_ptr(head.bytes), size)) {
		kvfree(patch);
		return ERR_PTR(-EFAULT);
	}
	for (i = 0; i < head.write_count; i++)
		prefetch_write(in, &head.writes[i]);
	return patch;
}

static int loan_map(const struct reprieve_range *loan, unsigned long prot, unsigned long flags)
{
	unsigned long result;

	result = vm_mmap(NULL, loan->address, loan->size, prot, MAP_PRIVATE | flags, 0);
	return IS_ERR_VALUE(result) ? (int)result : 0;
}

/* To replace its area, a userfaultfd has to be told, and its reader may be a held thread. */
static bool is_watched(unsigned long address)
{
	struct vm_area_struct *vma;
	bool watched;

	if (mmap_read_lock_killable(current->mm))
		return true;
	vma = vma_lookup(current->mm, address);
	watched = vma && userfaultfd_armed(vma);
	mmap_read_unlock(current->mm);
	return watched;
}

static bool is_guard(const struct incident *in, const struct reprieve_range *loan)
{
	const struct reprieve_area *area = areas_find(in, loan->address);

	return area && !area->prot && !(area->flags & (REPRIEVE_AREA_FILE | REPRIEVE_AREA_CLOCK)) &&
	       loan->address + loan->size <= area->end && !is_watched(loan->address);
}

static int loan_make(const struct incident *in, const struct reprieve_range *loan)
{
	return loan_map(loan, PROT_READ | PROT_WRITE,
			is_guard(in, loan) ? MAP_FIXED : MAP_FIXED_NOREPLACE);
}

static void loan_undo(const struct incident *in, const struct reprieve_range *loan)
{
	if (is_guard(in, loan))
		loan_map(loan, PROT_NONE, MAP_FIXED);
	else
		vm_munmap(loan->address, loan->size);
}

/* Returns the flags with which to pin the page at @address. */
static int target_check(unsigned long address)
{
	struct vm_area_struct *vma;
	bool allowed, plain, below;
	u8 byte;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	vma = find_vma(current->mm, address);
	allowed = vma && (vma->vm_flags & (VM_WRITE | VM_MAYSHARE)) == VM_WRITE;
	plain = allowed && vma_is_anonymous(vma) && !userfaultfd_armed(vma);
	below = allowed && address < vma->vm_start;
	mmap_read_unlock(current->mm);

	/* Pinning does not grow a stack, but a fault does, within the task's own limits. */
	if (!allowed || (below && (!plain || get_user(byte, (u8 __user *)address))))
		return -EFAULT;
	return FOLL_WRITE | (plain ? 0 : FOLL_NOWAIT);
}

static int pieces_pin(struct pieces *pieces, const struct reprieve_range *write)
{
	unsigned long address = write->address, end = address + write->size;

	while (address < end) {
		struct piece *piece = &pieces->at[pieces->count];
		int flags = target_check(address);

		if (flags < 0)
			return flags;
		if (pin_user_pages_unlocked(address & PAGE_MASK, 1, &piece->page, flags) != 1)
			return -EFAULT;
		piece->offset = offset_in_page(address);
		piece->size = min(end - address, PAGE_SIZE - piece->offset);
		address += piece->size;
		pieces->count++;
	}
	return 0;
}

static int patch_write(const struct patch *patch)
{
	const u8 *bytes = patch->bytes;
	struct pieces pieces = {};
	unsigned int i;
	int err = 0;

	for (i = 0; i < patch->head.write_count && !err; i++)
		err = pieces_pin(&pieces, &patch->head.writes[i]);
	for (i = 0; i < pieces.count; i++) {
		struct piece *piece = &pieces.at[i];

		if (!err)
			memcpy_to_page(piece->page, piece->offset, bytes, piece->size);
		bytes += piece->size;
		unpin_user_pages_dirty_lock(&piece->page, 1, !err);
	}
	return err;
}

int patch_apply(struct incident *in, const struct patch *patch)
{
	const struct reprieve_patch *head = &patch->head;
	unsigned int lent;
	int err;

	/* A debugger has attached meanwhile, or a sibling may have run. */
	if (current->ptrace || READ_ONCE(in->hold_failed))
		return -EPERM;
	for (lent = 0; lent < head->loan_count; lent++) {
		err = loan_make(in, &head->loans[lent]);
		if (err)
			goto undo_loans;
	}
	err = patch_write(patch);
	if (err)
		goto undo_loans;
	signal_revoke(in, head->blocked);
	arch_regs_apply(&head->regs);
	return 0;

undo_loans:
	while (lent--)
		loan_undo(in, &head->loans[lent]);
	return err;
}
