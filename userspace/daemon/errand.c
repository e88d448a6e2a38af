// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/errand.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/daemon.h"
#include "policy/command.h"

enum {
	MAX_COMMANDS = 32,
	MAX_RESTARTS = 256,
	COMMAND_MS = 60000
};

struct command {
	char line[VALUE_MAX_COMMAND];
	char json[];
};

struct plan {
	pid_t pid;
	uint64_t start_ns;
	enum restart how;
	unsigned int grace_ms;
	char unit[NAME_MAX + 1];
};

static atomic_uint commands, restarts;

static void finish(const char *what, pid_t pid)
{
	int status = pid < 0 ? pid : command_wait(pid, clock_ms() + COMMAND_MS);
	char fate[RECORD_MAX_FATE];

	if (status)
		log_line(LOG_ERR, "%s failed: %s", what,
			 status < 0 ? strerror(-status) : record_fate(status, fate));
}

static void *run_command(void *data)
{
	struct command *command = data;

	finish(command->line, command_start(command->line, command->json, -1));
	free(command);
	commands--;
	return NULL;
}

void errand_command(const char *line, const char *json)
{
	size_t size = strlen(json) + 1;
	struct command *command =
		commands++ < MAX_COMMANDS ? malloc(sizeof(*command) + size) : NULL;

	if (command) {
		snprintf(command->line, sizeof(command->line), "%s", line);
		memcpy(command->json, json, size);
		if (!daemon_thread(run_command, command))
			return;
	}
	free(command);
	commands--;
	log_line(LOG_ERR, "%s was not run: too many commands are running", line);
}

static void systemctl(char *verb, char *option, char *unit)
{
	char *argv[] = { "systemctl", verb, option, "--", unit, NULL };

	finish(argv[0], command_spawn(argv[0], argv, "", -1));
}

static void *run_restart(void *data)
{
	struct plan *plan = data;

	poll(NULL, 0, plan->grace_ms);
	if (patient_begin_restart(plan->pid, plan->start_ns)) {
		log_line(LOG_NOTICE, "restarting %s, whose process %d was recovered", plan->unit,
			 plan->pid);
		if (plan->how == RESTART_KILL)
			systemctl("kill", "--signal=SIGKILL", plan->unit);
		systemctl(plan->how == RESTART_KILL ? "restart" : "try-restart", "--no-block",
			  plan->unit);
	}
	free(plan);
	restarts--;
	return NULL;
}

void errand_restart(struct patient *patient, const struct subject *subject,
		    const struct settings *settings)
{
	struct plan *plan;

	/* Below a unit's own cgroup are others' things: a container, or a user's whole session. */
	if (!target_ends_with(subject->unit, ".service") ||
	    strcmp(basename(subject->cgroup), subject->unit)) {
		log_line(LOG_WARNING, "process %d is not restarted: %s is no system service",
			 subject->pid, subject->cgroup);
		return;
	}
	if (!patient_plan_restart(patient, subject->unit))
		return;
	plan = restarts++ < MAX_RESTARTS ? malloc(sizeof(*plan)) : NULL;
	if (plan) {
		*plan = (struct plan){ patient->pid, patient->start_ns, settings->restart,
				       settings->restart_after_ms };
		memcpy(plan->unit, subject->unit, sizeof(plan->unit));
		if (!daemon_thread(run_restart, plan))
			return;
	}
	free(plan);
	restarts--;
	log_line(LOG_ERR, "%s will not be restarted: too many restarts are planned", subject->unit);
}
