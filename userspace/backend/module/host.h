/* SPDX-License-Identifier: GPL-2.0-only */
/* The worker's one traced child, which the module turns into each instance in turn. */
#ifndef BACKEND_MODULE_HOST_H
#define BACKEND_MODULE_HOST_H

#include <sys/types.h>

/* Makes the child, unless it is there and stopped. Returns a negative errno on failure. */
int host_prepare(void);
/* Makes the child a fresh instance of @incident, and returns its pid. */
pid_t host_become(int incident);
/* Keeps the child for the next instance if it is still stopped, and otherwise ends it. */
void host_park(void);
void host_end(void);

#endif
