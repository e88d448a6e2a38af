// SPDX-License-Identifier: GPL-2.0-only
/* The incidents that await a verdict, and the off switch that declines them all. */
#include "queue.h"

#include <linux/module.h>

#include "incident.h"

static DEFINE_SPINLOCK(queue_lock); /* outside an incident's lock */
static LIST_HEAD(untaken);
static LIST_HEAD(taken);
static DECLARE_WAIT_QUEUE_HEAD(readers);
static bool is_open, off;

bool queue_accepts(void)
{
	return READ_ONCE(is_open) && !READ_ONCE(off);
}

/* The caller has made queue_accepts() false, so nothing is added behind its back. */
static void decline_all(void)
{
	struct incident *in;

	spin_lock(&queue_lock);
	list_splice_init(&untaken, &taken);
	list_for_each_entry(in, &taken, queue_node)
		incident_decide(in, REPRIEVE_DECLINED, NULL);
	spin_unlock(&queue_lock);
}

void queue_open(void)
{
	WRITE_ONCE(is_open, true);
}

void queue_close(void)
{
	WRITE_ONCE(is_open, false);
	decline_all();
}

static bool are_akin(const struct reprieve_info *a, const struct reprieve_info *b)
{
	return a->uid == b->uid || a->cgroup_id == b->cgroup_id;
}

/*
 * The queue is served in rounds, in each of which a user or a cgroup has one incident. So a storm,
 * however long the daemon takes over it, keeps only itself waiting.
 */
static void queue_insert(struct incident *in)
{
	struct incident *other = list_first_entry_or_null(&untaken, struct incident, queue_node);
	struct list_head *before = untaken.prev;

	lockdep_assert_held(&queue_lock);
	in->queue_round = other ? other->queue_round : 0;
	list_for_each_entry_reverse(other, &untaken, queue_node) {
		if (are_akin(&other->info, &in->info)) {
			in->queue_round = other->queue_round + 1;
			break;
		}
	}
	while (before != &untaken &&
	       list_entry(before, struct incident, queue_node)->queue_round > in->queue_round)
		before = before->prev;
	list_add(&in->queue_node, before);
}

bool queue_add(struct incident *in)
{
	bool accepted;

	spin_lock(&queue_lock);
	accepted = queue_accepts();
	if (accepted)
		queue_insert(in);
	spin_unlock(&queue_lock);
	if (accepted)
		wake_up(&readers);
	return accepted;
}

void queue_remove(struct incident *in)
{
	spin_lock(&queue_lock);
	list_del(&in->queue_node);
	spin_unlock(&queue_lock);
}

struct incident *queue_take(void)
{
	struct incident *in;

	spin_lock(&queue_lock);
	in = list_first_entry_or_null(&untaken, struct incident, queue_node);
	if (in)
		list_move(&incident_get(in)->queue_node, &taken);
	spin_unlock(&queue_lock);
	return in;
}

__poll_t queue_poll(struct file *file, poll_table *wait)
{
	bool empty;

	poll_wait(file, &readers, wait);
	spin_lock(&queue_lock);
	empty = list_empty(&untaken);
	spin_unlock(&queue_lock);
	return empty ? 0 : EPOLLIN | EPOLLRDNORM;
}

static int off_set(const char *value, const struct kernel_param *param)
{
	int err = param_set_bool(value, param);

	if (!err && off)
		decline_all();
	return err;
}

static const struct kernel_param_ops off_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = off_set,
	.get = param_get_bool,
};

module_param_cb(off, &off_ops, &off, 0644);
MODULE_PARM_DESC(off, "Freeze nothing, and decline what is frozen");
