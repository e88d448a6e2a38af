// SPDX-License-Identifier: GPL-2.0-only
#include "trial/trial.h"

#include <string.h>
#include <sys/syscall.h>

#include "process/tracee.h"
#include "trial/driver.h"
#include "trial/evidence.h"
#include "trial/follow_up.h"
#include "trial/hiding.h"
#include "trial/oblivion.h"

enum {
	MAX_SKIPS = 32,
	MAX_POPS = 32,
	PATCH_TAIL = 16, /* bytes, and fewer than any message has */
};

static bool apply(struct instance *instance, const struct patch *patch)
{
	for (unsigned int i = 0; i < patch->loan_count; i++) {
		struct system_call map = tracee_loan_call(&patch->loans[i]);

		if (instance_call(instance, &map) < 0)
			return false;
	}
	instance->regs = patch->regs;
	if (patch->blocked != instance->context->thread.blocked)
		tracee_set_mask(instance->pid, patch->blocked);
	return !tracee_write_patch(instance->pid, patch);
}

static bool read_instance(void *instance, uint64_t address, void *buffer, size_t size)
{
	return instance_read(instance, address, buffer, size);
}

/* The registers of the frame that @caller has called. */
static const struct regs *find_waiter(struct instance *instance, const struct frame *caller)
{
	struct program *program = &instance->context->program;
	struct stack_reader reader = { read_instance, instance };
	struct regs *waiter = program_alloc(program, sizeof(*waiter));

	for (unsigned int pops = 1; pops < MAX_POPS; pops++) {
		struct regs outer = instance->regs;

		if (!stack_pop(program, &reader, pops, &outer))
			break;
		if (regs_sp(&outer) == frame_sp(caller))
			return pops > 1 ? waiter : NULL;
		*waiter = outer;
	}
	return NULL;
}

/* A frame that is left and made again looks as if it had stayed, unless it cannot return. */
static void prepare(struct driver *driver)
{
	const struct frame *caller = driver->trials->loop_caller;

	if (driver->trials->sequel == SEQUEL_UNWIND)
		instance_write(&driver->sandbox.instance, caller->pc_slot, &(uint64_t){ 0 },
			       sizeof(uint64_t));
	if (driver->trials->sequel != SEQUEL_PENDING)
		hide_later_input(driver);
}

static void linger(struct driver *driver, struct outcome *outcome)
{
	struct sandbox *sandbox = &driver->sandbox;
	struct outcome *later;

	if (!strands_linger(sandbox))
		return;
	driver_run_on(driver);
	later = program_alloc(&sandbox->context->program, sizeof(*later));
	*later = *sandbox->outcome;
	outcome->later = later;
}

static void finish(struct driver *driver)
{
	struct sandbox *sandbox = &driver->sandbox;
	struct outcome *outcome = sandbox->outcome, next = { 0 };

	evidence_finish(sandbox);
	if (driver->trials->sequel == SEQUEL_UNWIND && outcome->ending == ENDING_WAITS &&
	    !outcome->handed_over)
		outcome->waiter = find_waiter(&sandbox->instance, driver->trials->loop_caller);
	if (outcome->ending != ENDING_WAITS || !driver->trials->follows_up ||
	    driver->trials->sequel >= SEQUEL_PENDING)
		return;
	sandbox->outcome = &next;
	if (driver->trials->lingers) {
		evidence_flush(sandbox);
		if (!outcome->reads_input)
			linger(driver, outcome);
		outcome->stored += next.stored;
	}
	if (outcome->reads_input)
		follow_up(driver, outcome);
	sandbox->outcome = outcome;
}

/* An abort never gets as far as its signal. */
static bool is_fatal(const struct driver *driver, const struct stop *stop)
{
	return stop->kind == STOP_SIGNAL ||
	       (stop->kind == STOP_SYSCALL && driver_call(driver) == SYS_tgkill);
}

static bool return_again(struct instance *instance, const struct trial *trial)
{
	struct context *context = instance->context;
	struct stack_reader reader = { read_instance, instance };

	if (!trial->pops || regs_pc(&instance->regs) != regs_pc(&context->thread.regs) ||
	    !stack_pop(&context->program, &reader, trial->pops, &instance->regs))
		return false;
	arch.set(&instance->regs, arch.result, trial->value);
	return true;
}

static bool gets_past(struct instance *instance, const struct trial *trial, const struct stop *stop)
{
	return return_again(instance, trial) ||
	       (trial->lends && stop->kind == STOP_SIGNAL && oblivion_lend(instance));
}

/* The patch's last write is its stack. That ends with its text, which only later calls overwrite. */
static bool has_left_patch(struct instance *instance, const struct trial *trial)
{
	const struct patch *patch = &trial->patch;
	const struct patch_write *last = patch->writes;
	const unsigned char *end = patch->bytes;
	unsigned char now[PATCH_TAIL];

	if (!trial->signal_frames)
		return false;
	for (unsigned int i = 0; i < patch->write_count; i++)
		end += (last = &patch->writes[i])->size;
	if (regs_sp(&instance->regs) >= last->address + last->size)
		return true;
	return instance_read(instance, last->address + last->size - sizeof(now), now,
			     sizeof(now)) &&
	       memcmp(now, end - sizeof(now), sizeof(now));
}

void trial_run(struct trials *trials, const struct trial *trial, struct outcome *outcome)
{
	unsigned int calls = trial->signal_frames, repeats = 0;
	bool told_at_once = false;
	struct driver driver;

	if (!driver_init(&driver, trials, outcome))
		goto out;
	if (!apply(&driver.sandbox.instance, &trial->patch))
		sandbox_end(&driver.sandbox, ENDING_FAULTS, SIGSEGV);
	prepare(&driver);
	while (!driver_ended(&driver)) {
		struct stop stop = driver_run(&driver, false, 0);

		if (is_fatal(&driver, &stop) && repeats++ < MAX_SKIPS &&
		    gets_past(&driver.sandbox.instance, trial, &stop)) {
			outcome->repeated = true;
			continue;
		}
		if (calls && stop.kind == STOP_SYSCALL &&
		    driver_call(&driver) == SYS_rt_sigreturn && !--calls) {
			outcome->returned = true;
			told_at_once = evidence_told(&driver.sandbox);
		}
		driver_handle(&driver, &stop);
	}
	outcome->left_patch = has_left_patch(&driver.sandbox.instance, trial);
	finish(&driver);
out:
	driver_deinit(&driver);
	outcome->relayed = outcome->told && !told_at_once;
}

void trial_go_on(struct trials *trials, struct outcome *outcome)
{
	struct driver driver;

	if (driver_init(&driver, trials, outcome)) {
		prepare(&driver);
		for (int skips = 0; !driver_ended(&driver);) {
			struct stop stop = driver_run(&driver, false, 0);

			if (stop.kind != STOP_SIGNAL || skips++ == MAX_SKIPS ||
			    !oblivion_skip(&driver.sandbox.instance))
				driver_handle(&driver, &stop);
		}
		finish(&driver);
	}
	driver_deinit(&driver);
}

static bool uses_descriptor(const struct driver *driver, int fd)
{
	struct system_call call;

	arch.syscall_get(&driver->sandbox.instance.regs, &call);
	switch (call.number) {
	case SYS_epoll_ctl:
		return (int)call.args[2] == fd;
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_shutdown:
	case SYS_close:
		return (int)call.args[0] == fd;
	}
	return false;
}

bool trial_suspect(struct trials *trials, const struct patch *patch, const struct suspect *suspect)
{
	struct sandbox *sandbox;
	struct outcome outcome;
	struct driver driver;
	bool used = false;

	sandbox = &driver.sandbox;
	if (driver_init(&driver, trials, &outcome) && apply(&sandbox->instance, patch)) {
		struct file *client = files_get(&sandbox->files, suspect->fd);
		int duplicate = files_install(&sandbox->files, client, 0);

		client->shut = true;
		sandbox->files.changes++;
		instance_write(&sandbox->instance, suspect->address, &duplicate, sizeof(duplicate));
		while (!driver_ended(&driver) && !used) {
			struct stop stop = driver_run(&driver, false, 0);

			used = stop.kind == STOP_SYSCALL && uses_descriptor(&driver, duplicate);
			driver_handle(&driver, &stop);
		}
	}
	driver_deinit(&driver);
	return used;
}
