// SPDX-License-Identifier: GPL-2.0-only
/* An incident's life: pending, decided, settled, freed. */
#include "incident.h"

#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "hold.h"
#include "pages.h"

struct incident *incident_create(void)
{
	static atomic64_t last_id;
	struct incident *in = kzalloc(sizeof(*in), GFP_KERNEL);

	if (!in)
		return NULL;
	__module_get(THIS_MODULE);
	kref_init(&in->ref);
	in->info.id = atomic64_inc_return(&last_id);
	in->task = get_task_struct(current);
	in->mm = current->mm;
	mmgrab(in->mm);
	xa_init_flags(&in->pages, XA_FLAGS_ACCOUNT);
	xa_init(&in->holds);
	spin_lock_init(&in->lock);
	init_waitqueue_head(&in->changed);
	init_waitqueue_head(&in->settled);
	return in;
}

static void incident_free(struct kref *ref)
{
	struct incident *in = container_of(ref, struct incident, ref);

	put_pid(in->instance);
	kvfree(in->patch);
	holds_free(in);
	pages_free(in);
	kvfree(in->areas);
	kfree(in->likeness.arch);
	path_put(&in->exe);
	mmdrop(in->mm);
	put_task_struct(in->task);
	kfree(in);
	module_put(THIS_MODULE); /* reprieve_exit() waits for the caller to leave our text */
}

void incident_put(struct incident *in)
{
	kref_put(&in->ref, incident_free);
}

int incident_decide(struct incident *in, enum reprieve_outcome verdict, struct patch *patch)
{
	bool late;

	spin_lock(&in->lock);
	late = incident_decided(in);
	if (!late) {
		in->patch = patch;
		in->verdict_pause_ns = ktime_get_ns() - in->info.began_ns;
		WRITE_ONCE(in->verdict, verdict);
	}
	spin_unlock(&in->lock);
	if (late)
		return -ESRCH;
	wake_up_all(&in->changed);
	return 0;
}

int incident_set_deadline(struct incident *in, unsigned long ms)
{
	if (ms > REPRIEVE_MAX_DEADLINE_MS)
		return -EINVAL;
	spin_lock(&in->lock);
	WRITE_ONCE(in->deadline, in->frozen_at + msecs_to_jiffies(ms));
	spin_unlock(&in->lock);
	wake_up_all(&in->changed);
	return 0;
}

static bool has_news(const struct incident *in, unsigned long deadline)
{
	return incident_decided(in) || READ_ONCE(in->deadline) != deadline;
}

void incident_await_verdict(struct incident *in)
{
	unsigned long deadline;
	long left;

	do {
		deadline = READ_ONCE(in->deadline);
		left = max_t(long, deadline - jiffies, 0);
		left = wait_event_killable_timeout(in->changed, has_news(in, deadline), left);
	} while (left > 0 && !incident_decided(in));

	/* If another verdict came first, taking the lock makes its patch visible. */
	incident_decide(in, left < 0 ? REPRIEVE_KILLED : REPRIEVE_EXPIRED, NULL);
}

void incident_settle(struct incident *in, enum reprieve_outcome outcome)
{
	in->pause_ns = ktime_get_ns() - in->info.began_ns;
	/* Pairs with incident_outcome(). */
	smp_store_release(&in->outcome, outcome);
	wake_up_all(&in->settled);
}

int incident_await_outcome(struct incident *in)
{
	return wait_event_killable(in->settled, incident_outcome(in) != REPRIEVE_PENDING);
}
