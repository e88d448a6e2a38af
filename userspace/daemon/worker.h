/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DAEMON_WORKER_H
#define DAEMON_WORKER_H

#define WORKER_NAME "reprieve-worker"

/* The life of a worker, whose socket is its standard output. It ends when that is closed. */
int worker_main(void);

#endif
