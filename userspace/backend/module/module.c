// SPDX-License-Identifier: GPL-2.0-only
/* The daemon's session with the module and the BPF programs. */
#include "backend/module/module.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../bpf/gate.h"
#include "../bpf/loader.h"
#include "base/places.h"

enum {
	DEFAULT_DEADLINE_MS = 1000,
	MAX_PAGES = 32768, /* 128 MiB; a trial that reads more gets SIGBUS */
	ROOT_CGROUP_ID = 1,
};

struct module {
	int device;
	struct programs programs;
	uint8_t round; /* of module_watch() */
	/* For the length of module_read_events(). */
	void (*handle)(void *data, const struct module_event *event);
	void *data;
};

/* @names are the cgroup's and its ancestors', each with its NUL. */
static void join_names(char *path, const char *names, size_t size)
{
	memcpy(path, "/", sizeof("/"));
	while (size) {
		const char *before = memrchr(names, '\0', size - 1);
		const char *name = before ? before + 1 : names;

		*path++ = '/';
		path = stpcpy(path, name);
		size = name - names;
	}
}

static int on_event(void *data, void *bytes, size_t size)
{
	static const enum module_event_kind kinds[] = {
		[EVENT_HANDLED] = MODULE_HANDLED,
		[EVENT_DUMPED] = MODULE_DUMPED,
		[EVENT_EXITED] = MODULE_EXITED,
	};
	const struct event *from = bytes;
	struct module *module = data;
	struct module_event event = {
		.kind = kinds[from->kind],
		.pid = from->pid,
		.tid = from->tid,
		.uid = from->uid,
		.start_ns = from->start_ns,
		.time_ns = from->time_ns,
		.signo = from->signo,
		.code = from->code,
		.status = from->status,
		.held = from->held,
		.traced = from->traced,
	};

	memcpy(event.comm, from->comm, sizeof(event.comm));
	if (from->kind == EVENT_DUMPED)
		join_names(event.cgroup, (const char *)(from + 1), size - sizeof(*from));
	module->handle(module->data, &event);
	return 0;
}

static int start(struct module *module, const char **why)
{
	int err = module_check();

	*why = err == -ENOENT ?
		       "the kernel module is not loaded: run `modprobe reprieve`" :
		       "the kernel module is of another version: unload it, and load it again";
	if (err)
		return err;
	*why = "cannot open /dev/reprieve, which needs CAP_SYS_ADMIN";
	module->device = open("/dev/reprieve", O_RDWR | O_CLOEXEC);
	if (module->device < 0)
		return -errno;
	*why = "cannot load the BPF programs: `reprieve doctor` tells what the kernel lacks";
	err = programs_load(&module->programs, on_event, module);
	if (err)
		return err;
	err = module_set_default_deadline(module, DEFAULT_DEADLINE_MS);
	*why = err == -EBUSY ? "another reprieved is running" :
			       "the kernel module refused the gate";
	return err;
}

int module_open(struct module **opened, const char **why)
{
	struct module *module = calloc(1, sizeof(*module));
	int err;

	*why = "out of memory";
	if (!module)
		return -ENOMEM;
	module->device = -1;
	err = start(module, why);
	if (err)
		module_close(module);
	else
		*opened = module;
	return err;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	if (module->device >= 0)
		close(module->device);
	programs_unload(&module->programs);
	free(module);
}

int module_set_default_deadline(struct module *module, unsigned int ms)
{
	struct reprieve_arm arm = { REPRIEVE_INTERFACE, module->programs.gate, ms, MAX_PAGES };

	return ioctl(module->device, REPRIEVE_ARM, &arm) ? -errno : 0;
}

/* A cgroup's id is its inode's number. Without cgroup v2, every task is in the root. */
static uint64_t nearest_cgroup(const char *cgroup)
{
	char path[PATH_MAX], *slash;
	struct stat status;

	snprintf(path, sizeof(path), CGROUP_ROOT "/%s", cgroup + strspn(cgroup, "/"));
	while (path[strlen(CGROUP_ROOT)] && path[strlen(CGROUP_ROOT "/")]) {
		if (!stat(path, &status) && S_ISDIR(status.st_mode))
			return status.st_ino;
		slash = strrchr(path, '/');
		*slash = '\0';
	}
	return ROOT_CGROUP_ID;
}

/* Each cgroup's value is the round in which it was last asked for, so none has a gap. */
static void unwatch_stale(int map, uint8_t round)
{
	uint64_t id, next;
	bool more = !bpf_map_get_next_key(map, NULL, &next);
	uint8_t last;

	while (more) {
		id = next;
		more = !bpf_map_get_next_key(map, &id, &next);
		if (!bpf_map_lookup_elem(map, &id, &last) && last != round)
			bpf_map_delete_elem(map, &id);
	}
}

int module_watch(struct module *module, const char *const *cgroups, size_t count)
{
	int err = 0;

	if (count > GATE_MAX_CGROUPS)
		return -E2BIG;
	module->round++;
	for (size_t i = 0; i < count && !err; i++) {
		uint64_t id = nearest_cgroup(cgroups[i]);

		err = bpf_map_update_elem(module->programs.watched, &id, &module->round, BPF_ANY);
	}
	if (!err)
		unwatch_stale(module->programs.watched, module->round);
	return err;
}

/* Returns false, with no handler in *@trust, if the entry is missing or an earlier program's. */
static bool find_trust(struct module *module, const struct reprieve_info *info, struct trust *trust)
{
	if (!bpf_map_lookup_elem(module->programs.trusted, &info->pid, trust) &&
	    trust->start_ns == info->start_ns && trust->exec_id == info->exec_id)
		return true;
	*trust = (struct trust){ .start_ns = info->start_ns, .exec_id = info->exec_id };
	return false;
}

int module_trust(struct module *module, const struct reprieve_info *info)
{
	struct trust trust;

	if (!info->handler || (unsigned int)info->signo >= GATE_SIGNALS)
		return 0;
	find_trust(module, info, &trust);
	trust.handlers[info->signo] = info->handler;
	return bpf_map_update_elem(module->programs.trusted, &info->pid, &trust, BPF_ANY);
}

int module_incident_fd(const struct module *module)
{
	return module->device;
}

int module_next(struct module *module, struct module_task *task)
{
	int incident = ioctl(module->device, REPRIEVE_NEXT), err;
	struct trust trust;

	if (incident < 0)
		return -errno;
	if (ioctl(incident, REPRIEVE_INFO, &task->info) ||
	    ioctl(incident, REPRIEVE_NAMES, &task->names)) {
		err = -errno;
		close(incident);
		return err;
	}
	task->trusted = find_trust(module, &task->info, &trust);
	return incident;
}

int module_event_fd(const struct module *module)
{
	return module->programs.events;
}

int module_read_events(struct module *module,
		       void (*handle)(void *data, const struct module_event *event), void *data)
{
	module->handle = handle;
	module->data = data;
	return ring_buffer__consume(module->programs.ring);
}
