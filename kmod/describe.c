// SPDX-License-Identifier: GPL-2.0-only
/* What the daemon and the worker are told of a task. */
#include "describe.h"

#include <linux/auxvec.h>
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/seccomp.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "freeze.h"
#include "incident.h"
#include "signals.h"

void describe_thread(struct task_struct *task, struct reprieve_thread *thread)
{
	memset(thread, 0, sizeof(*thread));
	/* ppoll() and its like put the thread's own mask aside. */
	thread->blocked =
		(test_tsk_restore_sigmask(task) ? task->saved_sigmask : task->blocked).sig[0];
	arch_describe_thread(task, thread);
}

static void describe_identity(struct reprieve_info *info)
{
	const struct cred *cred = current_cred();
	struct task_struct *parent;

	info->pid = current->tgid;
	info->tid = current->pid;
	info->own_pid = task_tgid_vnr(current);
	info->thread.tid = task_pid_vnr(current);
	info->exec_id = current->self_exec_id;
	info->uid = from_kuid_munged(&init_user_ns, cred->uid);
	info->euid = from_kuid_munged(&init_user_ns, cred->euid);
	info->gid = from_kgid_munged(&init_user_ns, cred->gid);
	info->own_uid = from_kuid_munged(cred->user_ns, cred->uid);
	info->own_gid = from_kgid_munged(cred->user_ns, cred->gid);
	info->core_limit = rlimit(RLIMIT_CORE);

	rcu_read_lock();
	info->start_ns = current->group_leader->start_boottime;
	get_task_comm(info->comm, current->group_leader);
	parent = rcu_dereference(current->real_parent);
	info->parent = parent->tgid;
	info->own_parent = task_tgid_vnr(parent);
	info->cgroup_id = cgroup_id(task_dfl_cgroup(current));
	rcu_read_unlock();
}

/* A 32-bit program's vector is packed in words of its own size. */
static unsigned long auxv_word(const struct mm_struct *mm, size_t i)
{
	return TASK_SIZE > SZ_4G ? mm->saved_auxv[i] : ((const u32 *)mm->saved_auxv)[i];
}

/* Its ids do not tell: a set-id program may drop them, and a server may change them. */
static bool gained_privileges(const struct mm_struct *mm)
{
	size_t i;

	for (i = 0; i + 1 < ARRAY_SIZE(mm->saved_auxv) && auxv_word(mm, i) != AT_NULL; i += 2)
		if (auxv_word(mm, i) == AT_SECURE)
			return auxv_word(mm, i + 1);
	return false;
}

static u32 task_flags(void)
{
	return (gained_privileges(current->mm) ? REPRIEVE_SETID : 0) |
	       (current->ptrace ? REPRIEVE_TRACED : 0) |
	       (current->vfork_done ? REPRIEVE_VFORK : 0) |
	       (is_global_init(current) ? REPRIEVE_INIT : 0) |
	       (arch_is_foreign() ? REPRIEVE_FOREIGN : 0) |
	       (seccomp_mode(&current->seccomp) ? REPRIEVE_SECCOMP : 0) |
	       (get_dumpable(current->mm) == SUID_DUMP_USER ? REPRIEVE_DUMPABLE : 0);
}

static struct file *exe_get(struct mm_struct *mm)
{
	struct file *exe;

	rcu_read_lock();
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	exe = get_file_rcu(&mm->exe_file);
#else
	exe = rcu_dereference(mm->exe_file);
	if (exe && !get_file_rcu(exe))
		exe = NULL;
#endif
	rcu_read_unlock();
	return exe;
}

static void describe_exe(struct incident *in)
{
	struct file *exe = exe_get(in->mm);
	struct kstat stat;

	if (!exe)
		return;
	in->exe = exe->f_path;
	path_get(&in->exe);
	fput(exe);
	if (d_unlinked(in->exe.dentry))
		in->info.flags |= REPRIEVE_EXE_DELETED;
	/* The inode's own numbers are not stat()'s on overlayfs or btrfs. No server is asked. */
	if (!vfs_getattr(&in->exe, &stat, STATX_INO, AT_STATX_DONT_SYNC)) {
		in->info.exe_device = new_encode_dev(stat.dev);
		in->info.exe_inode = stat.ino;
	}
}

/* The instance and the worker see the signal state that a resumed task would have. */
static void describe_signals(struct incident *in)
{
	struct likeness *likeness = &in->likeness;
	struct sigaction *action = &likeness->actions[in->info.signo - 1].sa;

	spin_lock_irq(&sighand_of(current)->siglock);
	memcpy(likeness->actions, sighand_of(current)->action, sizeof(likeness->actions));
	spin_unlock_irq(&sighand_of(current)->siglock);
	if (action->sa_handler != SIG_IGN)
		in->info.handler = (unsigned long)action->sa_handler;
	if (in->lost.overwritten)
		action->sa_handler = in->lost.handler;
	if (in->lost.blocked)
		in->info.thread.blocked |= sigmask(in->info.signo);
	likeness->altstack = current->sas_ss_sp;
	likeness->altstack_size = current->sas_ss_size;
	likeness->altstack_flags = current->sas_ss_flags;
}

static unsigned long room_under(unsigned int resource, unsigned long pages)
{
	unsigned long limit = rlimit(resource);

	return limit == RLIM_INFINITY ? limit : limit - min(limit, pages << PAGE_SHIFT);
}

int describe_task(struct incident *in, const struct fault *fault)
{
	struct reprieve_info *info = &in->info;

	in->likeness.arch = arch_state_save();
	if (!in->likeness.arch)
		return -ENOMEM;
	in->lost = fault->lost;
	info->signo = fault->signo;
	info->code = fault->code;
	info->address = fault->address;
	info->flags = task_flags();
	describe_thread(current, &info->thread);
	describe_identity(info);
	describe_exe(in);
	describe_signals(in);
	in->likeness.stack_limit = rlimit(RLIMIT_STACK);
	in->likeness.space_left = room_under(RLIMIT_AS, in->mm->total_vm);
	in->likeness.data_left = room_under(RLIMIT_DATA, in->mm->data_vm);
	return 0;
}

static const char *exe_name(const struct incident *in, char *buffer)
{
	static const char suffix[] = " (deleted)";
	bool deleted = in->exe.dentry && d_unlinked(in->exe.dentry);
	char *name = in->exe.dentry ? d_path(&in->exe, buffer, REPRIEVE_PATH_MAX) : NULL;

	if (IS_ERR_OR_NULL(name))
		return "";
	if (deleted && strlen(name) >= strlen(suffix))
		name[strlen(name) - strlen(suffix)] = '\0';
	return name;
}

static const char *cgroup_name_of(const struct incident *in, char *buffer)
{
	int length;

	rcu_read_lock();
	length = cgroup_path(task_dfl_cgroup(in->task), buffer, REPRIEVE_PATH_MAX);
	rcu_read_unlock();
	return length < 0 || length >= REPRIEVE_PATH_MAX ? "" : buffer;
}

static int put_name(char __user *to, const char *name)
{
	return copy_to_user(to, name, strlen(name) + 1) ? -EFAULT : 0;
}

int describe_names(const struct incident *in, struct reprieve_names __user *names)
{
	char *buffer = kmalloc(REPRIEVE_PATH_MAX, GFP_KERNEL);
	int err;

	if (!buffer)
		return -ENOMEM;
	err = put_name(names->exe, exe_name(in, buffer));
	if (!err)
		err = put_name(names->cgroup, cgroup_name_of(in, buffer));
	kfree(buffer);
	return err;
}
