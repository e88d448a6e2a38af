// SPDX-License-Identifier: GPL-2.0-only
#include "trial/driver.h"

#include <string.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>

#include "process/tracee.h"
#include "trial/evidence.h"

enum {
	TICK_US = 1000,
	NS_PER_CALL = 20000, /* what a call is taken to cost, with its stop */
	TURNS_IN_BUDGET = 16,
	GLANCES_IN_BUDGET = 10,
};

bool trials_are_late(const struct trials *trials)
{
	return trials->error || trials->miscounted || monotonic_ns() >= trials->deadline_ns;
}

static void on_tick(int signal)
{
}

static void set_ticks(long period_us)
{
	struct itimerval timer = { { 0, period_us }, { 0, period_us } };

	setitimer(ITIMER_REAL, &timer, NULL);
}

bool driver_init(struct driver *driver, struct trials *trials, struct outcome *outcome)
{
	struct sandbox *sandbox = &driver->sandbox;

	*driver = (struct driver){ .trials = trials, .tally = { trials, -1 } };
	*outcome = (struct outcome){ .waits_on = -1 };
	sandbox->context = sandbox->files.context = trials->context;
	sandbox->outcome = outcome;
	strands_init(sandbox);
	trials->error = instance_init(&sandbox->instance, trials->context);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick }, &driver->old_alarm);
	if (trials->error)
		return false;

	tracee_set_mask(sandbox->instance.pid, trials->context->thread.blocked);
	clock_getcpuclockid(sandbox->instance.pid, &driver->clock);
	driver->began_ns = clock_ns(driver->clock);
	tally_init(&driver->tally, trials, sandbox->instance.pid);
	evidence_begin(sandbox);
	set_ticks(TICK_US);
	return true;
}

void driver_deinit(struct driver *driver)
{
	struct sandbox *sandbox = &driver->sandbox;

	set_ticks(0);
	sigaction(SIGALRM, &driver->old_alarm, NULL);
	tally_deinit(&driver->tally);
	strands_deinit(&sandbox->strands);
	files_deinit(&sandbox->files);
	instance_deinit(&sandbox->instance);
}

static uint64_t budget_ns(const struct driver *driver)
{
	if (driver->glance_ns)
		return driver->glance_ns;
	return MAX(driver->trials->budget_ns,
		   driver->sandbox.loads ? driver->trials->loading_ns : 0);
}

void driver_glance(struct driver *driver)
{
	driver->glance_ns = driver->trials->loading_ns / GLANCES_IN_BUDGET;
	driver->began_ns = clock_ns(driver->clock);
}

/*
 * The budget is CPU time, so that a loaded machine does not change what a trial shows. Nor may the
 * cost of single steps, so they have only their count.
 */
static bool is_spent(struct driver *driver)
{
	return trials_are_late(driver->trials) ||
	       (!tally_steps(&driver->tally) &&
		clock_ns(driver->clock) - driver->began_ns > budget_ns(driver));
}

static bool turn_is_over(struct driver *driver)
{
	uint64_t now = clock_ns(driver->clock);

	if (strands_in_faulter(&driver->sandbox.strands))
		return false;
	driver->turn_began_ns = driver->turn_began_ns ?: now;
	return now - driver->turn_began_ns > driver->trials->budget_ns / TURNS_IN_BUDGET / 4;
}

/* An overflow may come late, but what the instance did beyond the limit then does not count. */
static void count(struct driver *driver, const struct stop *stop)
{
	struct outcome *outcome = driver->sandbox.outcome;
	uint64_t limit = driver->trials->max_steps;

	tally_stop(&driver->tally, stop);
	outcome->steps = MIN(driver->tally.count, limit);
	if (limit && (outcome->steps == limit || trials_are_late(driver->trials)))
		sandbox_end(&driver->sandbox, ENDING_TIMEOUT, 0);
}

static struct stop await(struct driver *driver)
{
	struct instance *instance = &driver->sandbox.instance;
	struct stop stop;

	while ((stop = instance_wait(instance)).kind == STOP_TICK) {
		if (!driver->stopping && (is_spent(driver) || turn_is_over(driver))) {
			driver->stopping = true;
			instance_signal(instance, SIGSTOP);
		} else if (trials_are_late(driver->trials)) {
			/* It may be asleep in the kernel, on a page that never comes. */
			instance->gone = true;
		}
	}
	return stop;
}

static bool is_fault(const siginfo_t *info)
{
	const unsigned int faults =
		BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP);

	if (info->si_signo == SIGABRT)
		return info->si_code == SI_TKILL;
	return info->si_signo < 32 && faults >> info->si_signo & 1 && info->si_code > 0;
}

static void on_stopped(struct driver *driver)
{
	driver->stopping = false;
	if (is_spent(driver)) {
		sandbox_end(&driver->sandbox, ENDING_TIMEOUT, 0);
	} else if (turn_is_over(driver)) {
		driver->turn_began_ns = 0;
		strands_preempt(&driver->sandbox);
	}
}

/* The first store into each part of a shared mapping faults. */
static bool lets_store(struct sandbox *sandbox, const siginfo_t *info)
{
	struct context *context = sandbox->context;
	uint64_t address = (uint64_t)info->si_addr;

	if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR ||
	    !instance_unshare(&sandbox->instance, address))
		return false;
	sandbox->outcome->stored += descriptors_map_data(
		&context->descriptors, program_mapping(&context->program, address));
	return true;
}

/* Signals from outside, such as a terminal's, are for the task and not for its clone. */
static bool concerns_trial(struct driver *driver, const struct stop *stop, bool step)
{
	const siginfo_t *info = &stop->info;

	if (stop->kind == STOP_SYSCALL)
		return true;
	if (info->si_signo == SIGSTOP)
		on_stopped(driver);
	if (stop_is_step(stop))
		return step;
	return is_fault(info) && !lets_store(&driver->sandbox, info);
}

struct stop driver_run(struct driver *driver, bool step, int signal)
{
	struct sandbox *sandbox = &driver->sandbox;

	for (; !driver_ended(driver); signal = 0) {
		struct stop stop;

		tally_start(&driver->tally);
		instance_resume(&sandbox->instance, step || tally_steps(&driver->tally), signal);
		stop = await(driver);
		count(driver, &stop);
		if (stop.kind == STOP_GONE)
			sandbox_end(sandbox, ENDING_FAULTS, SIGKILL);
		if (!driver_ended(driver) && concerns_trial(driver, &stop, step))
			return stop;
	}
	return (struct stop){ STOP_GONE };
}

void driver_handle(struct driver *driver, const struct stop *stop)
{
	struct sandbox *sandbox = &driver->sandbox;
	struct outcome *outcome = sandbox->outcome;

	if (stop->kind == STOP_GONE)
		return;
	if (stop->kind == STOP_SIGNAL)
		sandbox_end(sandbox, ENDING_FAULTS, stop->info.si_signo);
	else if (++outcome->calls > budget_ns(driver) / NS_PER_CALL ||
		 (outcome->calls % 32 == 0 && is_spent(driver)))
		sandbox_end(sandbox, ENDING_TIMEOUT, 0);
	else
		strands_syscall(sandbox);
	outcome->same_fault = outcome->ending == ENDING_FAULTS &&
			      outcome->status == sandbox->context->signo &&
			      evidence_same_place(sandbox);
}

void driver_run_on(struct driver *driver)
{
	while (!driver_ended(driver)) {
		struct stop stop = driver_run(driver, false, 0);

		driver_handle(driver, &stop);
	}
}
