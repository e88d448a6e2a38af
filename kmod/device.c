// SPDX-License-Identifier: GPL-2.0-only
/* /dev/reprieve, through which one daemon arms the gate and takes incidents. */
#include "device.h"

#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "descriptor.h"
#include "gate.h"
#include "queue.h"

static DEFINE_MUTEX(listener_lock);
/* The armed file. It pins the module for as long as the gate can make requests. */
static struct file *listener;

static int arm(struct file *file, const struct reprieve_arm __user *from)
{
	struct reprieve_arm arm;
	int err;

	if (copy_from_user(&arm, from, sizeof(arm)))
		return -EFAULT;
	mutex_lock(&listener_lock);
	err = listener && listener != file ? -EBUSY : gate_arm(&arm);
	if (!err) {
		WRITE_ONCE(listener, file);
		queue_open();
	}
	mutex_unlock(&listener_lock);
	return err;
}

static int next(struct file *file)
{
	struct incident *in;

	if (READ_ONCE(listener) != file)
		return -ENOTCONN;
	in = queue_take();
	return in ? descriptor_create(in) : -EAGAIN;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case REPRIEVE_ARM:
		return arm(file, (void __user *)argument);
	case REPRIEVE_NEXT:
		return next(file);
	}
	return -ENOTTY;
}

static int device_open(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

static int device_release(struct inode *inode, struct file *file)
{
	mutex_lock(&listener_lock);
	if (listener == file) {
		queue_close();
		gate_disarm();
		WRITE_ONCE(listener, NULL);
	}
	mutex_unlock(&listener_lock);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.poll = queue_poll,
	.unlocked_ioctl = device_ioctl,
	.release = device_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0600,
};

int device_init(void)
{
	return misc_register(&device);
}

void device_exit(void)
{
	misc_deregister(&device);
}
