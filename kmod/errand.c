// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stalled FUSE or NFS server can keep its caller asleep for ever, even after SIGKILL. So neither
 * the task nor the worker calls into the task's file systems: a kernel worker does.
 */
#include "errand.h"

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "incident.h"

/* Or one user's stalled file system would take every kernel worker that the queue may have. */
#define ERRANDS_PER_USER (WQ_MAX_ACTIVE / 8)

static struct workqueue_struct *errands;
static DEFINE_SPINLOCK(underway_lock);
static LIST_HEAD(underway);

/* All the ids in a user's own namespaces are that user. */
static kuid_t user_of(struct task_struct *task)
{
	const struct cred *cred = get_task_cred(task);
	const struct user_namespace *ns;
	kuid_t user = cred->uid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			user = ns->owner;
	put_cred(cred);
	return user;
}

static bool errand_admit(struct errand *errand)
{
	const struct errand *other;
	unsigned int count = 0;

	errand->user = user_of(errand->incident->task);
	spin_lock(&underway_lock);
	list_for_each_entry(other, &underway, node)
		count += uid_eq(other->user, errand->user);
	if (count < ERRANDS_PER_USER)
		list_add(&errand->node, &underway);
	spin_unlock(&underway_lock);
	return count < ERRANDS_PER_USER;
}

static void errand_free(struct kref *ref)
{
	struct errand *errand = container_of(ref, struct errand, ref);
	struct incident *in = errand->incident;

	errand->free(errand);
	incident_put(in);
}

void errand_put(struct errand *errand)
{
	kref_put(&errand->ref, errand_free);
}

static void errand_work(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	if (!incident_decided(errand->incident)) {
		errand->run(errand);
		/* Pairs with is_done(). */
		smp_store_release(&errand->done, true);
		wake_up_all(&errand->incident->changed);
	}
	spin_lock(&underway_lock);
	list_del(&errand->node);
	spin_unlock(&underway_lock);
	errand_put(errand);
}

static bool is_done(const struct errand *errand)
{
	/* Pairs with errand_work(). */
	return smp_load_acquire(&errand->done);
}

int errand_run(struct errand *errand, struct incident *in, void (*run)(struct errand *),
	       void (*free)(struct errand *))
{
	*errand = (struct errand){ .incident = incident_get(in), .run = run, .free = free };
	kref_init(&errand->ref);
	/* A trial would take any error for the file system's answer, so the incident ends. */
	if (!errand_admit(errand)) {
		pr_warn_ratelimited("declined pid %d: its user has stalled file systems\n",
				    in->info.pid);
		incident_decide(in, REPRIEVE_DECLINED, NULL);
		return -ESRCH;
	}
	kref_get(&errand->ref);
	INIT_WORK(&errand->work, errand_work);
	queue_work(errands, &errand->work);
	if (wait_event_killable(in->changed, is_done(errand) || incident_decided(in)))
		return -EINTR;
	return is_done(errand) ? 0 : -ESRCH;
}

int errand_init(void)
{
	errands = alloc_workqueue("reprieve", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return errands ? 0 : -ENOMEM;
}

void errand_exit(void)
{
	destroy_workqueue(errands);
}
