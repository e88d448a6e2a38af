/* SPDX-License-Identifier: GPL-2.0-only */
/* The operator's commands. Each runs in a session of its own, with no shell in between. */
#ifndef POLICY_COMMAND_H
#define POLICY_COMMAND_H

#include <sys/types.h>

#include "engine/engine.h"

/*
 * Starts @program with @input on its standard input, and @output (our standard error, if negative)
 * as its standard output. Returns its pid, or a negative errno.
 */
pid_t command_spawn(const char *program, char *const argv[], const char *input, int output);

/* The same for a command as the settings write it. */
pid_t command_start(const char *command, const char *input, int output);

/*
 * Returns the wait status of @pid, or kills its process group at @deadline_ms (see clock.h) and
 * returns -ETIMEDOUT.
 */
int command_wait(pid_t pid, uint64_t deadline_ms);

/*
 * Asks the handler @command about the incident in @json, again each time that it rethrows. One
 * that fails or is late declines. Writes @reason unless the answer is ANSWER_GO_ON.
 */
enum answer command_ask(const char *command, const char *json, unsigned int limit_ms, char *reason,
			size_t size);

#endif
