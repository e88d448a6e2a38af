/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_ERRAND_H
#define _REPRIEVE_ERRAND_H

#include <linux/kref.h>
#include <linux/uidgid.h>
#include <linux/workqueue.h>

struct incident;

/* Work that may wait for a file system. It is embedded in its arguments and results. */
struct errand {
	struct kref ref;
	struct work_struct work;
	struct list_head node;
	kuid_t user;
	struct incident *incident;
	void (*run)(struct errand *errand);
	void (*free)(struct errand *errand);
	bool done;
};

/*
 * Has a kernel worker call @run, and waits until it has, or @in is decided, or the caller is
 * killed. The results may be used only if this returns 0. Either way errand_put() must follow, and
 * @free is called once both sides have finished. If too many of the user's errands are stalled
 * already, @in is declined.
 */
int errand_run(struct errand *errand, struct incident *in, void (*run)(struct errand *),
	       void (*free)(struct errand *));
void errand_put(struct errand *errand);

int errand_init(void);
void errand_exit(void);

#endif
