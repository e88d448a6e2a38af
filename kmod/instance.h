/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _REPRIEVE_INSTANCE_H
#define _REPRIEVE_INSTANCE_H

#include <linux/types.h>

struct incident;

/* See REPRIEVE_INSTANCE. An earlier instance in another process is killed. */
int instance_request(struct incident *in, pid_t pid);
/* So that a worker does not go on waiting for a trial whose task has gone. */
void instance_kill(struct incident *in);

#endif
