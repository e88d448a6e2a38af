// SPDX-License-Identifier: GPL-2.0-only
#include "trial/clocks.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <time.h>

#include "trial/sandbox.h"

enum {
	NS_PER_MS = 1000000,
	NS_PER_SECOND = 1000 * NS_PER_MS,
};

static void divert_vdso(pid_t pid, uint64_t vdso)
{
	void *ours = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	for (const struct stub *stub = arch.clock_stubs; ours && stub->replaces; stub++) {
		uint64_t function = (uint64_t)dlsym(ours, stub->replaces);
		uint64_t *theirs = (uint64_t *)(function - getauxval(AT_SYSINFO_EHDR) + vdso);

		for (size_t i = 0; function && i < ARRAY_SIZE(stub->code) && stub->code[i]; i++)
			ptrace(PTRACE_POKETEXT, pid, theirs + i, stub->code[i]);
	}
}

/* The vDSO reads the real clocks without a call, so the instance's copy is made to ask us. */
void clocks_put_forward(struct sandbox *sandbox, long ahead_ms)
{
	const struct program *program = &sandbox->context->program;

	if (ahead_ms <= sandbox->ahead_ms)
		return;
	for (unsigned int i = 0; i < program->mapping_count && !sandbox->ahead_ms; i++)
		if (program->mappings[i].flags & MAPPING_VDSO &&
		    program->mappings[i].prot & PROT_EXEC)
			divert_vdso(sandbox->instance.pid, program->mappings[i].start);
	sandbox->ahead_ms = ahead_ms;
}

bool clocks_ring(struct sandbox *sandbox)
{
	struct files *files = &sandbox->files;
	const struct descriptor *each;
	bool any = false;

	for (int i = 0; i < DESCRIPTORS_SURVEYED &&
			(each = descriptors_next(&sandbox->context->descriptors, &i));)
		if (each->kind == DESCRIPTOR_TIMER)
			files_get(files, each->number);
	for (struct file *file = files->opened; file; file = file->next_opened) {
		if (!file->armed)
			continue;
		file_receive(files, file, (const char *)&(uint64_t){ 1 }, sizeof(uint64_t));
		any = true;
	}
	return any;
}

static long model_set_timer(struct sandbox *sandbox, const struct system_call *call)
{
	struct file *timer = files_get(&sandbox->files, call->args[0]);
	struct itimerspec setting;

	if (!timer)
		return -EBADF;
	if (!instance_read(&sandbox->instance, call->args[2], &setting, sizeof(setting)))
		return -EFAULT;
	timer->armed = setting.it_value.tv_sec || setting.it_value.tv_nsec;
	timer->input.size = 0;
	return sandbox_put_optional(sandbox, call->args[3], &(struct itimerspec){ 0 },
				    sizeof(setting));
}

/* Another task's CPU clock has a negative id. Ours stands in for it. */
static int read_clock(const struct sandbox *sandbox, clockid_t clock, struct timespec *now)
{
	bool counts_work =
		clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;

	if (clock_gettime(counts_work ? CLOCK_PROCESS_CPUTIME_ID : clock, now))
		return -errno;
	now->tv_nsec += counts_work ? 0 : sandbox->ahead_ms * NS_PER_MS;
	now->tv_sec += now->tv_nsec / NS_PER_SECOND;
	now->tv_nsec %= NS_PER_SECOND;
	return 0;
}

static long model_clock(struct sandbox *sandbox, const struct system_call *call)
{
	struct timespec now;

	return read_clock(sandbox, call->args[0], &now) ?:
		       sandbox_put(sandbox, call->args[1], &now, sizeof(now));
}

static long model_time_of_day(struct sandbox *sandbox, const struct system_call *call)
{
	struct timespec now;

	read_clock(sandbox, CLOCK_REALTIME, &now);
	now.tv_nsec /= 1000;
	return sandbox_put_optional(sandbox, call->args[0], &now, sizeof(now));
}

static long model_seconds(struct sandbox *sandbox, const struct system_call *call)
{
	struct timespec now;

	read_clock(sandbox, CLOCK_REALTIME, &now);
	return sandbox_put_optional(sandbox, call->args[0], &now.tv_sec, sizeof(now.tv_sec)) ?:
		       now.tv_sec;
}

const struct model clock_models[] = {
	{ SYS_clock_gettime, model_clock },
	{ SYS_gettimeofday, model_time_of_day },
	{ SYS_SECONDS, model_seconds },
	{ SYS_timerfd_settime, model_set_timer },
	{ 0 },
};
