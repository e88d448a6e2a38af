// SPDX-License-Identifier: GPL-2.0-only
/* The task's descriptors and files, for a worker that has no rights to them of its own. */
#include "files.h"

#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "errand.h"
#include "incident.h"

/* A trial leaves no trace in access times, and waits for no lease. */
#define OPEN_TO_READ (O_RDONLY | O_LARGEFILE | O_NOATIME | O_NONBLOCK)

/* Calls @visit from descriptor @first on, until it returns other than 0. */
static int visit_descriptors(struct incident *in, unsigned int first,
			     int (*visit)(const void *, struct file *, unsigned int), void *data)
{
	int result;

	task_lock(in->task);
	result = iterate_fd(in->task->files, first, visit, data);
	task_unlock(in->task);
	return result;
}

static int number_after(const void *unused, struct file *file, unsigned int fd)
{
	return fd + 1;
}

long files_list(struct incident *in, __s32 __user *entries, u64 capacity)
{
	long count = 0;
	int next = 0;

	while ((next = visit_descriptors(in, next, number_after, NULL))) {
		if (count < capacity && put_user(next - 1, entries + count))
			return -EFAULT;
		count++;
		cond_resched();
	}
	return count;
}

struct wanted {
	unsigned int fd;
	struct file *file;
};

static int take_if_wanted(const void *data, struct file *file, unsigned int fd)
{
	struct wanted *wanted = (void *)data;

	if (fd == wanted->fd)
		wanted->file = get_file(file);
	return 1;
}

struct file *files_borrow(struct incident *in, unsigned long fd)
{
	struct wanted wanted = { fd, ERR_PTR(-EBADF) };

	if (fd <= INT_MAX)
		visit_descriptors(in, fd, take_if_wanted, &wanted);
	return wanted.file;
}

struct opening {
	struct errand errand;
	const struct cred *cred;
	struct file *result;
	struct file *mapped; /* either this */
	char *name; /* or these */
	int flags;
	struct fs_struct fs;
};

static void opening_free(struct errand *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);

	if (!IS_ERR_OR_NULL(opening->result))
		fput(opening->result);
	if (opening->mapped)
		fput(opening->mapped);
	path_put(&opening->fs.root);
	path_put(&opening->fs.pwd);
	kfree(opening->name);
	put_cred(opening->cred);
	kfree(opening);
}

/* Frees @opening. */
static struct file *opening_run(struct opening *opening, struct incident *in,
				void (*run)(struct errand *))
{
	int err = errand_run(&opening->errand, in, run, opening_free);
	struct file *file = err ? ERR_PTR(err) : xchg(&opening->result, NULL);

	errand_put(&opening->errand);
	return file;
}

static void reopen_mapped(struct errand *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);
	const struct cred *own = override_creds(opening->cred);
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	const struct path *path = file_user_path(opening->mapped);
#else
	const struct path *path = &opening->mapped->f_path;
#endif

	opening->result = dentry_open(path, OPEN_TO_READ, opening->cred);
	revert_creds(own);
}

static struct file *code_file_get(struct mm_struct *mm, unsigned long address)
{
	struct file *file = ERR_PTR(-EINTR);
	struct vm_area_struct *vma;

	if (!mmget_not_zero(mm))
		return ERR_PTR(-ESRCH);
	if (!mmap_read_lock_killable(mm)) {
		vma = vma_lookup(mm, address);
		if (vma && vma->vm_flags & VM_EXEC && vma->vm_file &&
		    S_ISREG(file_inode(vma->vm_file)->i_mode))
			file = get_file(vma->vm_file);
		else
			file = ERR_PTR(-ENOENT);
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
	return file;
}

/* As whoever first opened it: a server may have dropped the right to since. */
struct file *files_open_code(struct incident *in, unsigned long address)
{
	struct file *mapped = code_file_get(in->mm, address);
	struct opening *opening;

	if (IS_ERR(mapped))
		return mapped;
	opening = kzalloc(sizeof(*opening), GFP_KERNEL_ACCOUNT);
	if (!opening) {
		fput(mapped);
		return ERR_PTR(-ENOMEM);
	}
	opening->mapped = mapped;
	opening->cred = get_cred(mapped->f_cred);
	return opening_run(opening, in, reopen_mapped);
}

static struct file *open_found(const struct path *path, int flags)
{
	int err;

	/* Through /proc/self, this would be one of the kernel worker's namespaces. */
	if (path->dentry->d_sb->s_magic == NSFS_MAGIC)
		return ERR_PTR(-ENXIO);
	if (flags & O_PATH)
		return dentry_open(path, O_PATH, current_cred());
	if (d_is_symlink(path->dentry))
		return ERR_PTR(-ELOOP);
	if (!d_is_reg(path->dentry) && !d_is_dir(path->dentry))
		return ERR_PTR(-ENXIO);
	err = path_permission(path, MAY_OPEN | MAY_READ);
	return err ? ERR_PTR(err) : dentry_open(path, OPEN_TO_READ, current_cred());
}

static struct fs_struct *fs_exchange(struct fs_struct *fs)
{
	task_lock(current);
	swap(current->fs, fs);
	task_unlock(current);
	return fs;
}

/* No call takes both a root and a working folder, so the kernel worker borrows them. */
static void open_named(struct errand *errand)
{
	struct opening *opening = container_of(errand, struct opening, errand);
	const struct cred *own_cred = override_creds(opening->cred);
	struct fs_struct *own_fs = fs_exchange(&opening->fs);
	struct path path;
	int err = kern_path(opening->name, opening->flags & O_NOFOLLOW ? 0 : LOOKUP_FOLLOW, &path);

	fs_exchange(own_fs);
	opening->result = err ? ERR_PTR(err) : open_found(&path, opening->flags);
	if (!err)
		path_put(&path);
	revert_creds(own_cred);
}

static bool fs_copy(struct fs_struct *fs, struct task_struct *task)
{
	fs->users = 1;
	spin_lock_init(&fs->lock);
	seqcount_spinlock_init(&fs->seq, &fs->lock);
	task_lock(task);
	if (task->fs) {
		get_fs_root(task->fs, &fs->root);
		get_fs_pwd(task->fs, &fs->pwd);
	}
	task_unlock(task);
	return fs->root.dentry;
}

struct file *files_open_path(struct incident *in, const struct reprieve_open __user *from)
{
	struct reprieve_open request;
	struct opening *opening;
	char *name;

	if (copy_from_user(&request, from, sizeof(request)))
		return ERR_PTR(-EFAULT);
	if (request.flags & ~(u64)(O_PATH | O_NOFOLLOW))
		return ERR_PTR(-EINVAL);
	name = strndup_user(u64_to_user_ptr(request.path), PATH_MAX);
	if (IS_ERR(name))
		return name == ERR_PTR(-EINVAL) ? ERR_PTR(-ENAMETOOLONG) : ERR_CAST(name);
	opening = kzalloc(sizeof(*opening), GFP_KERNEL_ACCOUNT);
	if (!opening) {
		kfree(name);
		return ERR_PTR(-ENOMEM);
	}
	opening->name = name;
	opening->flags = request.flags;
	opening->cred = get_task_cred(in->task);
	if (!*name || !fs_copy(&opening->fs, in->task)) {
		opening_free(&opening->errand);
		return ERR_PTR(-ENOENT);
	}
	return opening_run(opening, in, open_named);
}
