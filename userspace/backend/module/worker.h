/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The worker's side of the kernel module: an incident's descriptor as a struct incident. It needs
 * no privileges and no file system. Functions return a negative errno on failure.
 *
 * Instances are made in one traced child of the worker, which is dumpable so that the worker can
 * read it. So a worker must have a uid or a user namespace of its own; the namespace also
 * satisfies Yama's ptrace_scope=2. It must be single-threaded, must not wait for children that it
 * does not know, and must not ignore SIGCHLD. Its RLIMIT_AS and RLIMIT_DATA bound what a trial may
 * allocate, on top of the task's own size.
 */
#ifndef BACKEND_MODULE_WORKER_H
#define BACKEND_MODULE_WORKER_H

#include "process/incident.h"

/*
 * The system calls that this backend and its instances make, by name and ending in NULL, for the
 * worker's seccomp filter. Its ioctls are all of type REPRIEVE_IOCTL. The engine's are not here.
 */
extern const char *const module_worker_syscalls[];

/*
 * Makes the child ahead of the next incident, to keep that out of the pause. Call it whenever the
 * worker is about to go idle. It does nothing if the child is ready.
 */
int module_worker_prepare(void);

/*
 * Takes over @fd, even on failure. Sets every field of *@in but trusted and main_process, which
 * are the daemon's to tell; veto is set only for what module_veto() names.
 */
int module_incident_open(int fd, struct incident **in);
/* Declines if there was no verdict, ends the instance, and closes the descriptor. */
void module_incident_close(struct incident *in);

#endif
