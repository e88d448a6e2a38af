/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* sem_wait(), for a caller whose stack is in use by another thread: nothing cuts it short. */
#ifndef LIB_WAIT_H
#define LIB_WAIT_H

#include <semaphore.h>

void wait_for_post(sem_t *semaphore);

/* For a post that may come very soon, from a thread that last ran on @peer_cpu (-1: unknown). */
void wait_for_peer(sem_t *semaphore, int peer_cpu);

#endif
