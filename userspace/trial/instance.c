// SPDX-License-Identifier: GPL-2.0-only
#include "trial/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/tracee.h"

enum {
	MIN_COPY = 16 << 10,
	MAX_GROWTH = 256 << 20,
	WEIGH_EVERY_NS = 2000000,
	MAX_COPY = 64 << 10, /* the largest page */
};

/* A store must not reach the outside, or must be seen because it would have changed a file. */
static bool is_guarded(const struct instance *instance, const struct mapping *mapping)
{
	struct context *context = instance->context;

	return mapping && mapping->flags & MAPPING_SHARED &&
	       (context->incident->shares_memory ||
		descriptors_map_data(&context->descriptors, mapping));
}

/* Anonymous shared memory has no file to map again privately, so we copy on write by hand. */
static int protect_shared(struct instance *instance)
{
	const struct program *program = &instance->context->program;

	for (unsigned int i = 0; i < program->mapping_count; i++) {
		const struct mapping *mapping = &program->mappings[i];
		struct system_call protect = { SYS_mprotect,
					       { mapping->start, mapping->end - mapping->start,
						 mapping->prot & ~PROT_WRITE } };
		long err;

		if (!(mapping->prot & PROT_WRITE) || !is_guarded(instance, mapping))
			continue;
		/* ENOMEM is for an area that MADV_DONTFORK has kept out of the clone. */
		err = instance_call(instance, &protect);
		if (err && err != -ENOMEM)
			return err;
	}
	return 0;
}

int instance_init(struct instance *instance, struct context *context)
{
	struct incident *in = context->incident;

	*instance = (struct instance){ context, in->ops->spawn(in), .regs = context->thread.regs };
	if (instance->pid < 0)
		return instance->pid;
	arch.syscall_forget(&instance->regs);
	return protect_shared(instance);
}

void instance_deinit(struct instance *instance)
{
	struct incident *in = instance->context->incident;

	if (instance->pid > 0)
		in->ops->discard(in, instance->pid);
	table_deinit(&instance->copied);
}

void instance_resume(struct instance *instance, bool step, int signal)
{
	arch.syscall_forget(&instance->regs);
	if (tracee_set_regs(instance->pid, &instance->regs) ||
	    ptrace(step ? PTRACE_SYSEMU_SINGLESTEP : PTRACE_SYSEMU, instance->pid, 0, signal))
		instance->gone = true;
}

void instance_signal(struct instance *instance, int signal)
{
	tgkill(instance->pid, instance->pid, signal);
}

/* The stop signal, or 0 after EINTR, or -1 if the instance is gone. */
static int await_stop(struct instance *instance)
{
	int status = 0;

	if (!instance->gone && waitpid(instance->pid, &status, __WALL) < 0 && errno == EINTR)
		return 0;
	instance->gone |= !WIFSTOPPED(status);
	return instance->gone ? -1 : WSTOPSIG(status);
}

static bool syscall_info(const struct instance *instance, struct __ptrace_syscall_info *info)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, instance->pid, sizeof(*info), info) > 0 &&
	       info->arch == arch.audit;
}

/* The bytes of its anonymous memory and page tables. */
static uint64_t weigh(pid_t pid)
{
	char path[32], text[4096] = "";

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	file_read(AT_FDCWD, path, text, sizeof(text));
	return (file_labelled(text, "\nRssAnon:") + file_labelled(text, "\nVmPTE:")) << 10;
}

/*
 * No resource limit counts page tables, or the pages of an area that the task had only reserved.
 * Most trials are over before the first look, and so pay nothing.
 */
static bool is_bloated(struct instance *instance)
{
	uint64_t now = monotonic_ns(), weight;

	instance->weigh_at_ns = instance->weigh_at_ns ?: now + WEIGH_EVERY_NS;
	if (now < instance->weigh_at_ns)
		return false;
	instance->weigh_at_ns = now + WEIGH_EVERY_NS;
	weight = weigh(instance->pid);
	instance->first_weight = instance->first_weight ?: weight;
	return weight > instance->first_weight + MAX_GROWTH;
}

struct stop instance_wait(struct instance *instance)
{
	struct __ptrace_syscall_info info;
	struct stop stop = { STOP_GONE };
	int signal;

	instance->gone |= is_bloated(instance);
	signal = await_stop(instance);
	if (!signal)
		stop.kind = STOP_TICK;
	if (signal <= 0 || tracee_get_regs(instance->pid, &instance->regs))
		return stop;
	if (signal != SYSCALL_STOP) {
		/* A group stop has no siginfo, and passes as a signal 0. */
		ptrace(PTRACE_GETSIGINFO, instance->pid, 0, &stop.info);
		stop.kind = STOP_SIGNAL;
	} else if (syscall_info(instance, &info)) {
		instance->syscall_at = regs_pc(&instance->regs) - arch.syscall_code.size;
		stop.kind = STOP_SYSCALL;
	}
	return stop;
}

/* A signal's stop hides nothing, and a pending signal brings one about before any code runs. */
void instance_reveal(struct instance *instance)
{
	uint64_t blocked = 0;
	struct stop stop;

	if (!arch.hides_register)
		return;
	tracee_get_mask(instance->pid, &blocked);
	tracee_set_mask(instance->pid, ~BIT(SIGHUP - 1));
	instance_signal(instance, SIGHUP);
	do {
		instance_resume(instance, false, 0);
		while ((stop = instance_wait(instance)).kind == STOP_TICK)
			continue;
	} while (stop.kind == STOP_SIGNAL && stop.info.si_signo != SIGHUP);
	tracee_set_mask(instance->pid, blocked);
}

/* After PTRACE_SYSEMU's stop, the call that was skipped still reports its exit first. */
static long run_call(struct instance *instance, long number)
{
	struct __ptrace_syscall_info info;
	bool entered = false;
	int signal;

	while (!ptrace(PTRACE_SYSCALL, instance->pid, 0, 0)) {
		while (!(signal = await_stop(instance)))
			continue;
		if (signal < 0 || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL)
			break;
		if (signal != SYSCALL_STOP)
			continue;
		if (!syscall_info(instance, &info))
			break;
		if (entered)
			return info.exit.rval;
		entered = info.op == PTRACE_SYSCALL_INFO_ENTRY;
		if (entered && (long)info.entry.nr != number)
			break;
	}
	instance->gone = true;
	return -ESRCH;
}

/* The program may have put other code there, which would then run with nothing to stop it. */
static bool is_syscall(struct instance *instance, uint64_t address)
{
	char code[sizeof(uint64_t)];

	return instance_read(instance, address, code, arch.syscall_code.size) &&
	       !memcmp(code, arch.syscall_code.bytes, arch.syscall_code.size);
}

long instance_call(struct instance *instance, const struct system_call *call)
{
	struct regs regs = instance->regs;
	long result;

	if (!instance->syscall_at)
		instance->syscall_at =
			program_gadget(&instance->context->program, GADGET_SYSCALL).address;
	arch.syscall_prepare(&regs, instance->syscall_at, call);
	instance->gone |= !is_syscall(instance, instance->syscall_at);
	if (instance->gone || tracee_set_regs(instance->pid, &regs))
		return -ESRCH;
	result = run_call(instance, call->number);
	if (call->number == SYS_rt_sigreturn)
		tracee_get_regs(instance->pid, &instance->regs);
	return result;
}

bool instance_action(struct instance *instance, int signal, const struct signal_action *set,
		     struct signal_action *old)
{
	struct system_call map = { SYS_mmap,
				   { 0, sizeof(*old), PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0 } };
	uint64_t at = instance->scratch =
		instance->scratch ?: (uint64_t)instance_call(instance, &map);
	struct system_call call = { SYS_rt_sigaction,
				    { signal, set ? at : 0, at, sizeof(old->mask) } };

	return (!set || instance_write(instance, at, set, sizeof(*set))) &&
	       !instance_call(instance, &call) && instance_read(instance, at, old, sizeof(*old));
}

bool instance_read(struct instance *instance, uint64_t address, void *buffer, size_t size)
{
	return !size || tracee_read(instance->pid, address, buffer, size) == (ssize_t)size;
}

bool instance_read_string(struct instance *instance, uint64_t address, char *buffer, size_t size)
{
	ssize_t got = tracee_read(instance->pid, address, buffer, size);

	return got > 0 && memchr(buffer, '\0', got);
}

bool instance_write(struct instance *instance, uint64_t address, const void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = tracee_write(instance->pid, address + done,
					   (const char *)buffer + done, size - done);

		if (put > 0)
			done += put;
		else if (!instance_unshare(instance, address + done))
			return false;
	}
	return true;
}

bool instance_shares(struct instance *instance, uint64_t address, uint64_t size)
{
	const struct program *program = &instance->context->program;

	for (unsigned int i = 0; i < program->mapping_count; i++) {
		const struct mapping *mapping = &program->mappings[i];

		if (is_guarded(instance, mapping) && address < mapping->end &&
		    (mapping->start <= address || mapping->start - address < size))
			return true;
	}
	return false;
}

bool instance_unshare(struct instance *instance, uint64_t address)
{
	const struct mapping *mapping = program_mapping(&instance->context->program, address);
	struct patch_loan part;
	struct system_call map;
	uint64_t unit = MAX(MIN_COPY, getpagesize());
	char bytes[MAX_COPY];
	ssize_t size;

	if (!is_guarded(instance, mapping) || !(mapping->prot & PROT_WRITE))
		return false;
	part.address = MAX(address & -unit, mapping->start);
	part.size = MIN((address | (unit - 1)) + 1, mapping->end) - part.address;
	size = tracee_read(instance->pid, part.address, bytes, part.size);
	if (size <= 0 || (*table_slot(&instance->copied, part.address))++)
		return false;
	part.size = size;
	map = tracee_loan_call(&part);
	return instance_call(instance, &map) == (long)part.address &&
	       tracee_write(instance->pid, part.address, bytes, size) == size;
}
