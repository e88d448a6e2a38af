/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's side of the kernel module and its BPF programs. Nothing here waits for a task or
 * parses anything of it. Functions return a negative errno on failure. Link with $(MODULE_LIBS).
 */
#ifndef BACKEND_MODULE_MODULE_H
#define BACKEND_MODULE_MODULE_H

#include <linux/reprieve.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct module;

/* What policy needs to know of a frozen task. Its names are untrusted text. */
struct module_task {
	struct reprieve_info info; /* a process is named for good by its pid and start_ns */
	struct reprieve_names names;
	bool trusted; /* for incident.trusted: module_trust() was called since its last exec */
};

enum module_event_kind {
	MODULE_HANDLED, /* a frozen signal went on to the program's handler */
	MODULE_DUMPED, /* a watched process is dying of a signal that dumps core, dump or not */
	MODULE_EXITED, /* a process that was ever frozen has ended */
};

struct module_event {
	enum module_event_kind kind;
	pid_t pid, tid;
	uid_t uid;
	uint64_t start_ns; /* as in struct reprieve_info */
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	int signo, code; /* not with MODULE_EXITED */
	int status; /* with MODULE_EXITED, as wait() gives it */
	/*
	 * With MODULE_DUMPED: whether this very signal was frozen. If not, it came from another
	 * process, was masked when sent or is of another kind (SIGSYS), or the task was traced.
	 */
	bool held;
	bool traced;
	char comm[16];
	char cgroup[REPRIEVE_PATH_MAX]; /* with MODULE_DUMPED */
};

/*
 * Opens the device, loads the BPF programs and arms the gate, which watches nothing yet. On
 * failure *@why says what is wrong and what to do: -ENOENT if the module is not loaded, -EPROTO
 * if it is of another version, -EBUSY if another daemon has it. The caller itself is never
 * frozen, but its children are. All descriptors are close-on-exec.
 */
int module_open(struct module **module, const char **why);
/* Declines every incident, as the caller's death does. A forked child must not keep the device. */
void module_close(struct module *module);

/* Sets the deadline that new incidents start with: 1000 until this is called. */
int module_set_default_deadline(struct module *module, unsigned int ms);

/*
 * Replaces what is watched with these cgroups and their descendants. Each is a path in the
 * hierarchy, and "/" is the whole system. The gate knows a cgroup by its id, which is lost when
 * the cgroup is made again, so one that does not exist is replaced by its nearest ancestor that
 * does. For a unit that may restart, pass its slice, or simply "/": it costs only at a fault.
 */
int module_watch(struct module *module, const char *const *cgroups, size_t count);

/* Readable while module_next() has an incident. */
int module_incident_fd(const struct module *module);
/*
 * Returns the next incident's descriptor and describes it, or -EAGAIN. Closing the last copy of
 * the descriptor declines. It polls POLLHUP once the task has been let go, for whatever reason.
 */
int module_next(struct module *module, struct module_task *task);

/* Moves the deadline of @incident to @ms after its freeze. */
int module_set_deadline(int incident, unsigned int ms);
/* Declines at once, even if a worker holds a copy of the descriptor. */
int module_decline(int incident);
/* The kernel's own word on how @incident ended, and on its pause. */
int module_status(int incident, struct reprieve_status *status);
/* Why a task with these enum reprieve_task_flags is never resumed, or NULL. */
const char *module_veto(unsigned int flags);

/*
 * Stops freezing this process for this signal while its present handler is installed and would
 * run. Call it after VERDICT_DELIVER, and also on declining a handled fault untried (the mode is
 * off), or a JVM asks again at each null check. Does nothing if @info has no handler.
 */
int module_trust(struct module *module, const struct reprieve_info *info);

/* Readable while module_read_events() has something. */
int module_event_fd(const struct module *module);
/* Calls @handle for each event so far, in order. Returns their count. */
int module_read_events(struct module *module,
		       void (*handle)(void *data, const struct module_event *event), void *data);

/* The rest needs no daemon, no struct module and no $(MODULE_LIBS). */

/* Returns 0 if the module is loaded and fits this build, or else -ENOENT or -EPROTO. */
int module_check(void);
/*
 * The emergency stop, for root. While it is set nothing is frozen, and setting it declines what
 * is pending. It lasts until the module is unloaded. modprobe sets it if the kernel's command
 * line has reprieve.off.
 */
int module_set_off(bool off);
/* Returns 1, 0, or -ENOENT if the module is not loaded. */
int module_is_off(void);

#endif
