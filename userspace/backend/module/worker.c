// SPDX-License-Identifier: GPL-2.0-only
#include "backend/module/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"
#include "backend/module/host.h"
#include "backend/module/module.h"

_Static_assert(PATCH_MAX_LOANS <= REPRIEVE_MAX_LOANS && PATCH_MAX_WRITES <= REPRIEVE_MAX_WRITES &&
		       PATCH_MAX_BYTES <= REPRIEVE_MAX_BYTES,
	       "the module takes every patch");

enum {
	FIRST_CAPACITY = 256,
};

struct module_incident {
	struct incident incident;
	int fd;
	bool spawned;
};

const char *const module_worker_syscalls[] = {
	"brk",		"clone",      "close",
	"close_range",	"exit_group", "getpid",
	"getppid",	"ioctl",      "kill",
	"mmap",		"mprotect",   "mremap",
	"munmap",	"prctl",      "pread64",
	"ptrace",	"rseq",	      "rt_sigaction",
	"rt_sigreturn", "seccomp",    "set_robust_list",
	"sigaltstack",	"wait4",      "waitid",
	NULL,
};

static int fd_of(struct incident *in)
{
	return ((struct module_incident *)in)->fd;
}

static int call(struct incident *in, unsigned long command, uintptr_t argument)
{
	int result = ioctl(fd_of(in), command, argument);

	return result < 0 ? -errno : result;
}

/* Sets *@entries, to be freed, and returns their count. */
static int fetch_list(struct incident *in, unsigned long command, size_t size, void **entries)
{
	struct reprieve_list list = { .capacity = FIRST_CAPACITY };

	for (;;) {
		void *buffer = reallocarray(NULL, list.capacity, size);
		int count;

		if (!buffer)
			return -ENOMEM;
		list.entries = (uintptr_t)buffer;
		count = call(in, command, (uintptr_t)&list);
		if (count >= 0 && (size_t)count <= list.capacity) {
			*entries = buffer;
			return count;
		}
		free(buffer);
		if (count < 0)
			return count;
		list.capacity = count;
	}
}

static ssize_t read_memory(struct incident *in, uint64_t address, void *buffer, size_t size)
{
	ssize_t done = pread(fd_of(in), buffer, size, address);

	if (done >= 0)
		return done;
	return errno == ESRCH ? -ESRCH : 0;
}

static struct mapping mapping_of(const struct reprieve_area *area)
{
	return (struct mapping){
		.start = area->start,
		.end = area->end,
		.offset = area->offset,
		.device = area->device,
		.inode = area->inode,
		.prot = area->prot & (PROT_READ | PROT_WRITE | PROT_EXEC),
		.flags = (area->flags & REPRIEVE_AREA_FILE ? MAPPING_FILE : 0) |
			 (area->flags & REPRIEVE_AREA_SHARED ? MAPPING_SHARED : 0) |
			 (area->flags & REPRIEVE_AREA_STACK ? MAPPING_STACK : 0) |
			 (area->flags & REPRIEVE_AREA_VDSO ? MAPPING_VDSO : 0) |
			 (area->flags & REPRIEVE_AREA_DONTDUMP ? MAPPING_NODUMP : 0),
	};
}

static int list_mappings(struct incident *in, struct mapping **list)
{
	struct reprieve_area *areas;
	int count = fetch_list(in, REPRIEVE_AREAS, sizeof(*areas), (void **)&areas);

	if (count < 0)
		return count;
	*list = calloc(count + 1, sizeof(**list));
	for (int i = 0; *list && i < count; i++)
		(*list)[i] = mapping_of(&areas[i]);
	free(areas);
	return *list ? count : -ENOMEM;
}

static void convert_thread(struct thread *to, const struct reprieve_thread *from)
{
	_Static_assert(ARCH_MODULE_REGS_SIZE <= sizeof(from->regs), "the registers fit");
	_Static_assert(sizeof(to->fpregs) == sizeof(from->fpregs), "the same layout");

	to->tid = from->tid;
	to->blocked = from->blocked;
	to->in_syscall = from->in_syscall;
	memcpy(&to->regs, &from->regs, ARCH_MODULE_REGS_SIZE);
	memcpy(to->fpregs, from->fpregs, sizeof(to->fpregs));
	arch.complete(&to->regs, to->fpregs, to->in_syscall);
}

static int list_siblings(struct incident *in, struct thread **list)
{
	struct reprieve_thread *threads;
	int count = fetch_list(in, REPRIEVE_THREADS, sizeof(*threads), (void **)&threads);

	if (count < 0)
		return count;
	*list = calloc(count + 1, sizeof(**list));
	for (int i = 0; *list && i < count; i++)
		convert_thread(&(*list)[i], &threads[i]);
	free(threads);
	return *list ? count : -ENOMEM;
}

static int list_descriptors(struct incident *in, int **list)
{
	return fetch_list(in, REPRIEVE_DESCRIPTORS, sizeof(**list), (void **)list);
}

static int open_code(struct incident *in, const struct mapping *code)
{
	return call(in, REPRIEVE_OPEN_CODE, code->start);
}

static int borrow(struct incident *in, int fd)
{
	return call(in, REPRIEVE_BORROW, fd);
}

/* A kernel thread does the opening, so /proc/self would be that thread. */
static int open_path(struct incident *in, const char *path, int flags)
{
	static const char self[] = "/proc/self/";
	struct reprieve_open request = { (uintptr_t)path, flags & (O_PATH | O_NOFOLLOW) };
	char own[PATH_MAX + 16];

	if (!strncmp(path, self, strlen(self))) {
		snprintf(own, sizeof(own), "/proc/%d/%s", in->pid, path + strlen(self));
		request.path = (uintptr_t)own;
	}
	return call(in, REPRIEVE_OPEN_PATH, (uintptr_t)&request);
}

static pid_t spawn(struct incident *in)
{
	((struct module_incident *)in)->spawned = true;
	return host_become(fd_of(in));
}

static void discard(struct incident *in, pid_t instance)
{
	host_park();
}

static int resume(struct incident *in, const struct patch *patch)
{
	struct reprieve_patch request = {
		.blocked = patch->blocked,
		.loan_count = patch->loan_count,
		.write_count = patch->write_count,
		.bytes = (uintptr_t)patch->bytes,
	};

	memcpy(&request.regs, &patch->regs, ARCH_MODULE_REGS_SIZE);
	for (int i = 0; i < PATCH_MAX_LOANS; i++)
		request.loans[i] =
			(struct reprieve_range){ patch->loans[i].address, patch->loans[i].size };
	for (int i = 0; i < PATCH_MAX_WRITES; i++)
		request.writes[i] =
			(struct reprieve_range){ patch->writes[i].address, patch->writes[i].size };
	return call(in, REPRIEVE_RESUME, (uintptr_t)&request);
}

static void release(struct incident *in)
{
	module_decline(fd_of(in));
}

static const struct incident_ops module_ops = {
	.read = read_memory,
	.mappings = list_mappings,
	.siblings = list_siblings,
	.descriptors = list_descriptors,
	.open_code = open_code,
	.borrow = borrow,
	.open_path = open_path,
	.spawn = spawn,
	.discard = discard,
	.resume = resume,
	.release = release,
};

int module_worker_prepare(void)
{
	return host_prepare();
}

int module_incident_open(int fd, struct incident **in)
{
	struct module_incident *opened = malloc(sizeof(*opened));
	struct reprieve_info info;

	if (!opened || ioctl(fd, REPRIEVE_INFO, &info)) {
		int err = -errno;

		free(opened);
		close(fd);
		return err;
	}
	opened->fd = fd;
	opened->spawned = false;
	opened->incident = (struct incident){
		.ops = &module_ops,
		.signo = info.signo,
		.code = info.code,
		.address = info.address,
		.pid = info.own_pid,
		.parent = info.own_parent,
		.uid = info.own_uid,
		.gid = info.own_gid,
		.began_ns = info.began_ns,
		.handled = info.handler,
		.veto = module_veto(info.flags),
	};
	convert_thread(&opened->incident.thread, &info.thread);
	*in = &opened->incident;
	return 0;
}

void module_incident_close(struct incident *in)
{
	release(in);
	if (((struct module_incident *)in)->spawned)
		host_end();
	close(fd_of(in));
	free(in);
}
