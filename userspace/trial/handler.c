// SPDX-License-Identifier: GPL-2.0-only
/* The trial of the program's own signal handler. In doubt, the handler gets its signal. */
#include "trial/handler.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "code/exits.h"
#include "code/sites.h"
#include "process/tracee.h"
#include "trial/driver.h"
#include "trial/evidence.h"

enum {
	/* A handler that has said this much is writing a crash report, which can take seconds. */
	LONG_REPORT = 600,
	MAX_RETRIES = 3,
};

struct handler {
	struct driver driver;
	/* Where its stack began, and the word there: its return address, or its frame's first. */
	uint64_t slot, word;
	bool jumps; /* it may leave by longjmp(), however much it says first */
	bool removed; /* it returned, and would not run again */
};

static size_t reported(const struct outcome *outcome)
{
	return outcome->errors.size + outcome->shown.size + outcome->logged + outcome->stored;
}

/* Has the instance meet its signal, and stops at the handler's first instruction. */
static bool enter(struct handler *handler, struct stop stop)
{
	struct instance *instance = &handler->driver.sandbox.instance;
	const struct context *context = instance->context;

	if (stop.kind != STOP_SIGNAL || stop.info.si_signo != context->signo)
		return false;
	if (context_is_raised(context)) {
		stop.info.si_pid = context->incident->pid;
		ptrace(PTRACE_SETSIGINFO, instance->pid, 0, &stop.info);
	}
	stop = driver_run(&handler->driver, true, context->signo);
	handler->slot = regs_sp(&instance->regs);
	handler->jumps = sites_call(&instance->context->program, regs_pc(&instance->regs), jumpers);
	return stop_is_step(&stop) &&
	       instance_read(instance, handler->slot, &handler->word, sizeof(uint64_t));
}

static bool has_left(struct handler *handler)
{
	struct sandbox *sandbox = &handler->driver.sandbox;
	uint64_t word = 0;

	if (!strands_in_faulter(&sandbox->strands))
		return false;
	instance_read(&sandbox->instance, handler->slot, &word, sizeof(word));
	return word != handler->word || evidence_rest(sandbox) ||
	       regs_sp(&sandbox->instance.regs) > handler->slot + sizeof(word);
}

static bool is_removed(struct instance *instance)
{
	struct signal_action action;

	return instance_action(instance, instance->context->signo, NULL, &action) &&
	       action.handler <= (uintptr_t)SIG_IGN;
}

/* Runs the handler. Returns false if it returned, and otherwise sets *@handling. */
static bool ends_within(struct handler *handler, enum handling *handling)
{
	struct driver *driver = &handler->driver;
	const struct outcome *outcome = driver->sandbox.outcome;

	*handling = HANDLING_REPAIRS;
	while (!driver_ended(driver) && (handler->jumps || reported(outcome) < LONG_REPORT)) {
		struct stop stop = driver_run(driver, false, 0);
		bool returns = stop.kind == STOP_SYSCALL && driver_call(driver) == SYS_rt_sigreturn;

		if (!returns && has_left(handler))
			return true;
		handler->removed = returns && is_removed(&driver->sandbox.instance);
		driver_handle(driver, &stop);
		if (returns)
			return false;
	}
	if (outcome->ending == ENDING_EXITS || outcome->ending == ENDING_FAULTS ||
	    (reported(outcome) && !outcome->reads_input))
		*handling = HANDLING_DIES;
	return true;
}

static enum handling follow(struct handler *handler)
{
	struct driver *driver = &handler->driver;
	struct instance *instance = &driver->sandbox.instance;
	const struct context *context = instance->context;
	enum handling handling;
	struct stop stop;
	uint64_t pc;

	/* A fault is met again by running its instruction again. */
	if (context_is_raised(context))
		instance_signal(instance, context->signo);
	stop = driver_run(driver, true, 0);
	/* The context has undone a call or a jump to 0, so that takes two steps. */
	pc = regs_pc(&instance->regs);
	if (!pc && stop_is_step(&stop))
		stop = driver_run(driver, true, 0);
	if (stop.kind != STOP_SIGNAL || stop.info.si_signo != context->signo)
		return HANDLING_REPAIRS;
	for (int i = 0; i < MAX_RETRIES && enter(handler, stop); i++) {
		if (ends_within(handler, &handling))
			return handling;
		/* abort() goes on to kill, unless the handler has sent the thread elsewhere. */
		if (regs_pc(&instance->regs) != pc)
			return HANDLING_REPAIRS;
		if (context_is_raised(context))
			break;
		stop = driver_run(driver, true, 0);
		if (stop.kind != STOP_SIGNAL || stop_is_step(&stop))
			return HANDLING_REPAIRS;
		/* The signal would now kill the instance, which would dump core. */
		if (handler->removed)
			break;
	}
	return HANDLING_DIES;
}

enum handling trial_handler(struct trials *trials)
{
	struct repairer repairer = { trials->context->signo };
	enum handling handling = HANDLING_REPAIRS;
	struct handler handler;
	struct outcome outcome;

	if (driver_init(&handler.driver, trials, &outcome))
		handling = follow(&handler);
	if (handling == HANDLING_REPAIRS && !trials->error &&
	    instance_action(&handler.driver.sandbox.instance, repairer.signo, NULL,
			    &repairer.action))
		trials->context->incident->repairer = repairer;
	driver_deinit(&handler.driver);
	return handling;
}

/* One that would have coped with this fault cannot have run, so the program meant to remove it. */
bool trial_lost_handler(struct trials *trials)
{
	struct context *context = trials->context;
	const struct repairer *repairer = &context->incident->repairer;
	struct signal_action now;
	struct handler handler;
	struct outcome outcome;
	bool lost;

	if (repairer->signo != context->signo ||
	    !program_is_code(&context->program, repairer->action.handler))
		return false;
	lost = driver_init(&handler.driver, trials, &outcome) &&
	       instance_action(&handler.driver.sandbox.instance, repairer->signo, &repairer->action,
			       &now) &&
	       now.handler == (uintptr_t)SIG_DFL && follow(&handler) == HANDLING_DIES;
	driver_deinit(&handler.driver);
	return lost;
}

uint64_t trial_find_handler(struct trials *trials, int signal)
{
	struct signal_action action = { 0 };
	struct outcome outcome;
	struct driver driver;

	if (driver_init(&driver, trials, &outcome))
		instance_action(&driver.sandbox.instance, signal, NULL, &action);
	driver_deinit(&driver);
	return program_is_code(&trials->context->program, action.handler) ? action.handler : 0;
}

bool trial_faults(struct trials *trials, const struct thread *thread, siginfo_t *fault)
{
	struct stop stop = { STOP_GONE };
	struct outcome outcome;
	struct driver driver;

	if (driver_init(&driver, trials, &outcome)) {
		driver.sandbox.instance.regs = thread->regs;
		stop = driver_run(&driver, true, 0);
	}
	driver_deinit(&driver);
	*fault = stop.info;
	return stop.kind == STOP_SIGNAL && !stop_is_step(&stop) && fault->si_code > 0;
}
