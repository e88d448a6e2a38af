// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stalled FUSE or NFS server can keep its caller asleep for ever, even after SIGKILL. So neither
 * the task nor the worker calls into the task's file systems: a kernel worker does.
 */
#include "errand.h"

#include "incident.h"

static struct workqueue_struct *errands;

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
	kref_get(&errand->ref);
	INIT_WORK(&errand->work, errand_work);
	queue_work(errands, &errand->work);
	if (wait_event_killable(in->changed, is_done(errand) || incident_decided(in)))
		return -EINTR;
	return is_done(errand) ? 0 : -ESRCH;
}

int errand_init(void)
{
	errands = alloc_workqueue("reprieve", WQ_UNBOUND, 0);
	return errands ? 0 : -ENOMEM;
}

void errand_exit(void)
{
	destroy_workqueue(errands);
}
