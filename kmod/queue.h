/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_QUEUE_H
#define _REPRIEVE_QUEUE_H

#include <linux/poll.h>

struct incident;

/* Whether a new incident would be queued: the queue is open and the off switch is not set. */
bool queue_accepts(void);
void queue_open(void);
/* Declines every queued incident, taken or not. */
void queue_close(void);

/* For the frozen thread, whose reference covers the time in between. */
bool queue_add(struct incident *in);
void queue_remove(struct incident *in);

/* Returns a reference to the oldest incident that has not been taken, or NULL. */
struct incident *queue_take(void);
__poll_t queue_poll(struct file *file, poll_table *wait);

#endif
