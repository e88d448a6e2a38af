/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's socket: one word in, and one JSON object out. */
#ifndef POLICY_CONTROL_H
#define POLICY_CONTROL_H

#include <json-c/json.h>
#include <sys/un.h>

#define CONTROL_STATUS "status"
/* Root's alone. The reply is a status, with "error" if the settings were refused. */
#define CONTROL_RELOAD "reload"
/* Root's alone: the emergency stop was set or lifted. */
#define CONTROL_SWITCHED "switched"

enum {
	CONTROL_MAX_REPLY = 128 << 10
};

int control_address(struct sockaddr_un *address);

/* Fails with -ECONNREFUSED if no daemon is running, and -ETIMEDOUT if it does not answer. */
int control_ask(const char *request, unsigned int patience_ms, json_object **reply);

#endif
