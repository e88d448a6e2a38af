// SPDX-License-Identifier: GPL-2.0-only
/* Instances are children of the frozen thread, so only a call injected there can reap them. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/ptrace/frozen.h"
#include "backend/ptrace/headroom.h"
#include "process/tracee.h"

enum {
	/* For the pages that a trial writes, and for what the engine reads. */
	TRIAL_MEMORY = 16 << 20,
	/* An area that fork() leaves out is copied up to this size, and faults beyond it. */
	MAX_REFILL = 16 << 20,
	OOM_FIRST = 1000,
};

void clones_reap(struct frozen *frozen)
{
	for (unsigned int i = 0; i < frozen->corpse_count; i++) {
		const struct clone *corpse = &frozen->corpses[i];
		siginfo_t info;

		/* Its parent gets a traced zombie only after the tracer has waited for it. */
		while (waitid(P_PID, corpse->pid, &info, WEXITED | __WALL) ?
			       errno == EINTR :
			       info.si_code == CLD_TRAPPED)
			;
		INJECT(&frozen->task, SYS_wait4, corpse->own_pid, 0, __WCLONE | WNOHANG);
	}
	frozen->corpse_count = 0;
}

void clone_kill(struct frozen *frozen, struct clone *clone)
{
	if (!clone->pid)
		return;
	/* Its pid cannot have been reused, for its parent has not reaped it. */
	kill(clone->pid, SIGKILL);
	if (frozen->corpse_count == FROZEN_MAX_CORPSES)
		clones_reap(frozen);
	frozen->corpses[frozen->corpse_count++] = *clone;
	clone->pid = 0;
}

static const char *clone_failure(int error)
{
	switch (error) {
	case -EAGAIN:
		return "a limit on processes (RLIMIT_NPROC or pids.max) forbids a clone";
	case -ENOMEM:
		return "there is too little memory for a clone";
	case -ESRCH:
		return "it was killed meanwhile";
	default:
		return "a seccomp filter or a security module forbids a clone";
	}
}

/* After unshare(CLONE_NEWPID), the first child is the new init, and its death ends the namespace. */
static bool forks_elsewhere(pid_t tid)
{
	char own[PROC_PATH_MAX] = "", next[PROC_PATH_MAX] = "";

	return readlink(PROC(tid, "ns/pid"), own, sizeof(own) - 1) > 0 &&
	       (readlink(PROC(tid, "ns/pid_for_children"), next, sizeof(next) - 1) < 0 ||
		strcmp(own, next));
}

int clone_make(struct frozen *frozen, unsigned long flags, struct clone *clone,
	       struct injector *child)
{
	struct incident *in = &frozen->incident;
	long result;

	if (!in->veto && forks_elsewhere(frozen->task.tid))
		in->veto = "a clone would be made in another pid namespace";
	if (in->veto)
		return -EPERM;
	result = inject_clone(&frozen->task, flags, child);
	if ((result == -EAGAIN || result == -ENOMEM) && frozen->corpse_count) {
		clones_reap(frozen);
		result = inject_clone(&frozen->task, flags, child);
	}
	*clone = (struct clone){ child->tid, result };
	if (result > 0 && child->tid)
		return 0;
	clone_kill(frozen, clone);
	in->veto = clone_failure(result);
	return result < 0 ? result : -EPERM;
}

static bool is_first_victim(pid_t tid)
{
	char *text = proc_text(PROC(tid, "oom_score_adj"));
	bool first = text && strtol(text, NULL, 10) > OOM_FIRST / 2;

	free(text);
	return first;
}

/*
 * An instance is the kernel's first choice of a victim, so it may be left to run out of memory.
 * That does not hold where the whole group is killed, or the task is as willing a victim. There
 * must then be room for a copy of every page, and the instance may grow only by what is left.
 */
static bool has_room(struct frozen *frozen)
{
	struct headroom room = headroom_of(frozen->task.tid);
	/* Twice the page tables, as one instance is made while the last is torn down. */
	uint64_t needed = 2 * frozen->status.page_tables + TRIAL_MEMORY;

	if (room.bytes == UINT64_MAX)
		return true;
	if (room.kills_all || is_first_victim(frozen->task.tid)) {
		needed += frozen->status.anonymous;
		frozen->growth_limit = room.bytes - needed + TRIAL_MEMORY / 2;
	}
	return room.bytes >= needed;
}

static void confine(const struct frozen *frozen, pid_t instance, uint64_t size)
{
	int fd = open(PROC(instance, "oom_score_adj"), O_WRONLY | O_CLOEXEC);
	struct rlimit limit;

	if (fd >= 0) {
		dprintf(fd, "%d", OOM_FIRST);
		close(fd);
	}
	if (frozen->growth_limit && !prlimit(instance, RLIMIT_AS, NULL, &limit) &&
	    limit.rlim_cur > size + frozen->growth_limit) {
		limit.rlim_cur = size + frozen->growth_limit;
		prlimit(instance, RLIMIT_AS, &limit, NULL);
	}
}

static void refill_one(pid_t original, struct injector *instance, const struct mapping *hole)
{
	uint64_t size = hole->end - hole->start;
	void *bytes = size <= MAX_REFILL ? malloc(size) : NULL;
	bool copied = bytes && tracee_read(original, hole->start, bytes, size) == (ssize_t)size;

	INJECT(instance, SYS_mmap, hole->start, size, copied ? PROT_READ | PROT_WRITE : PROT_NONE,
	       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
	if (copied) {
		tracee_write(instance->tid, hole->start, bytes, size);
		INJECT(instance, SYS_mprotect, hole->start, size, hole->prot);
	}
	free(bytes);
}

/* fork() leaves out what is marked MADV_DONTFORK, and the trial's next mmap() would land there. */
static void refill(pid_t original, struct injector *instance)
{
	struct mapping *all = NULL, *copied = NULL;
	int count = proc_mappings(original, &all);
	int copied_count = proc_mappings(instance->tid, &copied);

	for (int i = 0, j = 0; i < count && copied_count > 0; i++) {
		while (j < copied_count && copied[j].end <= all[i].start)
			j++;
		if (j == copied_count || copied[j].start >= all[i].end)
			refill_one(original, instance, &all[i]);
	}
	free(all);
	free(copied);
}

pid_t instance_spawn(struct incident *in)
{
	struct frozen *frozen = frozen_of(in);
	struct injector child;
	uint64_t size;
	int error;

	if (!frozen->vetted && !in->veto && !has_room(frozen)) {
		in->veto = "its control group has too little memory left for a clone";
		return -ENOMEM;
	}
	frozen->vetted = true;
	/* A table of its own would cost a copy, and closing that would flush each file. */
	error = clone_make(frozen, CLONE_FILES, &frozen->instance, &child);
	if (error)
		return error;
	size = proc_size(frozen->task.tid);
	if (proc_size(child.tid) != size)
		refill(frozen->task.tid, &child);
	confine(frozen, child.tid, size * getpagesize());
	tracee_set_vectors(child.tid, &frozen->vectors);
	return child.tid;
}

void instance_discard(struct incident *in, pid_t instance)
{
	clone_kill(frozen_of(in), &frozen_of(in)->instance);
}
