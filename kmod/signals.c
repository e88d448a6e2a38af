// SPDX-License-Identifier: GPL-2.0-only
/* The few changes that we make to a task's signal state. */
#include "signals.h"

#include <linux/version.h>

#include "incident.h"

static int dequeue(sigset_t *except)
{
	kernel_siginfo_t info;
	enum pid_type type;

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	return dequeue_signal(except, &info, &type);
#else
	return dequeue_signal(current, except, &info, &type);
#endif
}

/*
 * kill() lets any thread take the signal, and one may be waking to do so. The sender's is the
 * stack that explains it, and the only thread that is sure to freeze in time.
 */
bool signal_adopt(int signo)
{
	struct sigpending *shared = &current->signal->shared_pending, *own = &current->pending;
	struct sigqueue *entry = list_last_entry(&shared->list, struct sigqueue, list);

	lockdep_assert_held(&sighand_of(current)->siglock);
	if (list_empty(&shared->list) || entry->info.si_signo != signo ||
	    sigismember(&own->signal, signo))
		return false;
	list_move_tail(&entry->list, &own->list);
	sigdelset(&shared->signal, signo);
	sigaddset(&own->signal, signo);
	set_thread_flag(TIF_SIGPENDING);
	return true;
}

bool signal_is_deliverable(int signo, int code)
{
	struct sigqueue *entry;
	bool deliverable = false;

	spin_lock_irq(&sighand_of(current)->siglock);
	list_for_each_entry(entry, &current->pending.list, list)
		if (entry->info.si_signo == signo && entry->info.si_code == code &&
		    (code != SI_TKILL || entry->info.si_pid == task_tgid_vnr(current)))
			deliverable = !sigismember(&current->blocked, signo);
	spin_unlock_irq(&sighand_of(current)->siglock);
	return deliverable;
}

/* flush_signals() would lose a SIGKILL, and no other can be sent to a group that is exiting. */
void signal_drop_all(void)
{
	sigset_t except;

	siginitset(&except, sigmask(SIGKILL));
	spin_lock_irq(&sighand_of(current)->siglock);
	while (dequeue(&except))
		;
	spin_unlock_irq(&sighand_of(current)->siglock);
}

void signal_revoke(const struct incident *in, u64 blocked)
{
	int signo = in->info.signo;
	sigset_t set;

	siginitsetinv(&set, sigmask(signo));
	spin_lock_irq(&sighand_of(current)->siglock);
	/* One in the shared queue is somebody else's. */
	if (sigismember(&current->pending.signal, signo))
		dequeue(&set);
	if (in->lost.overwritten)
		sighand_of(current)->action[signo - 1].sa.sa_handler = in->lost.handler;
	/* A fault strips a container's init of its protection. */
	if (is_child_reaper(task_tgid(current)) && !(current->signal->flags & SIGNAL_GROUP_EXIT))
		current->signal->flags |= SIGNAL_UNKILLABLE;
	spin_unlock_irq(&sighand_of(current)->siglock);

	clear_restore_sigmask();
	siginitset(&set, blocked & ~(sigmask(SIGKILL) | sigmask(SIGSTOP)));
	sigprocmask(SIG_SETMASK, &set, NULL);
}

bool signal_concede(int signo)
{
	struct signal_struct *group = current->signal;
	bool fatal;

	spin_lock_irq(&sighand_of(current)->siglock);
	fatal = sighand_of(current)->action[signo - 1].sa.sa_handler == SIG_DFL;
	/* A SIGTERM got in through a sibling. The core is lost, but the crash came first. */
	if (fatal && group->flags & SIGNAL_GROUP_EXIT && !group->core_state &&
	    group->group_exit_code != SIGKILL)
		group->group_exit_code = signo;
	spin_unlock_irq(&sighand_of(current)->siglock);
	return fatal;
}
