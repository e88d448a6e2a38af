/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the system's files are. $REPRIEVE_ROOT, if set, goes before each. */
#ifndef BASE_PLACES_H
#define BASE_PLACES_H

#include <limits.h>

#define PLACE_SETTINGS "/etc/reprieve"
#define PLACE_RUNTIME "/run/reprieve"
#define PLACE_STATE "/var/lib/reprieve"
#define PLACE_RECORDS PLACE_STATE "/records"
#define PLACE_CONTROL PLACE_RUNTIME "/control"
#define PLACE_METRICS "/var/lib/prometheus/node-exporter"

/* The running kernel's, whatever $REPRIEVE_ROOT says. */
#define CGROUP_ROOT "/sys/fs/cgroup"

char *place_path(char out[PATH_MAX], const char *place);

/* The same, into a buffer that lasts to the end of the enclosing block. */
#define PLACE(place) place_path((char[PATH_MAX]){ 0 }, place)

#endif
