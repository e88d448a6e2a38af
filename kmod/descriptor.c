// SPDX-License-Identifier: GPL-2.0-only
/* An incident's descriptor, which is the only right to read or patch its task. */
#include "descriptor.h"

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "areas.h"
#include "describe.h"
#include "files.h"
#include "hold.h"
#include "incident.h"
#include "instance.h"
#include "pages.h"
#include "patch.h"

/* Takes over the reference to @file. */
static int install(struct file *file)
{
	int fd;

	if (IS_ERR(file))
		return PTR_ERR(file);
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		fd_install(fd, file);
	return fd;
}

/* What was found after the verdict may belong to a task that has run on, or called exec. */
static int hand_over(struct incident *in, struct file *file)
{
	if (!IS_ERR(file) && incident_decided(in)) {
		fput(file);
		return -ESRCH;
	}
	return install(file);
}

static int put_status(struct incident *in, struct reprieve_status __user *to)
{
	struct reprieve_status status = { .pages = atomic_read(&in->page_count) };

	spin_lock(&in->lock);
	status.outcome = in->verdict;
	status.pause_ns = in->verdict_pause_ns;
	spin_unlock(&in->lock);
	/* Any other verdict is final, however long the task takes to be scheduled. */
	if (status.outcome == REPRIEVE_RESUMED) {
		if (incident_await_outcome(in))
			return -EINTR;
		status.outcome = in->outcome;
		status.pause_ns = in->pause_ns;
	}
	return copy_to_user(to, &status, sizeof(status)) ? -EFAULT : 0;
}

static long list(struct incident *in, unsigned int command, const struct reprieve_list __user *from)
{
	struct reprieve_list list;
	void __user *entries;

	if (copy_from_user(&list, from, sizeof(list)))
		return -EFAULT;
	entries = u64_to_user_ptr(list.entries);
	if (command == REPRIEVE_AREAS)
		return areas_list(in, entries, list.capacity);
	if (command == REPRIEVE_THREADS)
		return holds_list(in, entries, list.capacity);
	return files_list(in, entries, list.capacity);
}

static int resume(struct incident *in, const struct reprieve_patch __user *from)
{
	struct patch *patch = patch_from_user(in, from);
	int err;

	if (IS_ERR(patch))
		return PTR_ERR(patch);
	err = incident_decide(in, REPRIEVE_RESUMED, patch);
	if (err) {
		kvfree(patch);
		return err;
	}
	err = incident_await_outcome(in);
	if (err)
		return -EINTR;
	return incident_outcome(in) == REPRIEVE_KILLED ? -ESRCH : in->error;
}

static long pending_ioctl(struct incident *in, unsigned int command, unsigned long argument)
{
	void __user *pointer = (void __user *)argument;

	switch (command) {
	case REPRIEVE_DEADLINE:
		return capable(CAP_SYS_ADMIN) ? incident_set_deadline(in, argument) : -EPERM;
	case REPRIEVE_AREAS:
	case REPRIEVE_THREADS:
	case REPRIEVE_DESCRIPTORS:
		return list(in, command, pointer);
	case REPRIEVE_BORROW:
		return hand_over(in, files_borrow(in, argument));
	case REPRIEVE_OPEN_CODE:
		return hand_over(in, files_open_code(in, argument));
	case REPRIEVE_OPEN_PATH:
		return hand_over(in, files_open_path(in, pointer));
	case REPRIEVE_INSTANCE:
		return instance_request(in, argument);
	case REPRIEVE_RESUME:
		return resume(in, pointer);
	case REPRIEVE_DECLINE:
		return incident_decide(in, REPRIEVE_DECLINED, NULL);
	}
	return -ENOTTY;
}

static long descriptor_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *pointer = (void __user *)argument;
	struct incident *in = file->private_data;

	switch (command) {
	case REPRIEVE_INFO:
		return copy_to_user(pointer, &in->info, sizeof(in->info)) ? -EFAULT : 0;
	case REPRIEVE_NAMES:
		return describe_names(in, pointer);
	case REPRIEVE_STATUS:
		return put_status(in, pointer);
	}
	return incident_decided(in) ? -ESRCH : pending_ioctl(in, command, argument);
}

static ssize_t descriptor_read(struct file *file, char __user *buffer, size_t size, loff_t *at)
{
	struct incident *in = file->private_data;
	ssize_t done = pages_read(in, *at, buffer, size);

	if (done < 0)
		return incident_decided(in) ? -ESRCH : done;
	*at += done;
	return done;
}

static __poll_t descriptor_poll(struct file *file, poll_table *wait)
{
	struct incident *in = file->private_data;

	poll_wait(file, &in->settled, wait);
	return incident_outcome(in) == REPRIEVE_PENDING ? 0 : EPOLLHUP;
}

static void abandon(struct incident *in)
{
	incident_decide(in, REPRIEVE_DECLINED, NULL);
	incident_put(in);
}

static int descriptor_release(struct inode *inode, struct file *file)
{
	instance_kill(file->private_data);
	abandon(file->private_data);
	return 0;
}

static const struct file_operations descriptor_fops = {
	.owner = THIS_MODULE,
	.read = descriptor_read,
	.poll = descriptor_poll,
	.unlocked_ioctl = descriptor_ioctl,
	.release = descriptor_release,
};

int descriptor_create(struct incident *in)
{
	struct file *file = anon_inode_getfile("[reprieve]", &descriptor_fops, in, O_RDONLY);

	if (IS_ERR(file))
		abandon(in);
	else
		file->f_mode |= FMODE_PREAD;
	return install(file);
}
