/* SPDX-License-Identifier: GPL-2.0-only */
/* One clone of the frozen task, under ptrace. It makes no system call but those that we make. */
#ifndef TRIAL_INSTANCE_H
#define TRIAL_INSTANCE_H

#include "context/context.h"

struct instance {
	struct context *context;
	pid_t pid;
	bool gone;
	struct regs regs; /* as at the last stop; instance_resume() sets them */
	uint64_t syscall_at;
	uint64_t weigh_at_ns, first_weight; /* see is_bloated() */
	uint64_t scratch; /* a page for the arguments of our own calls, once one is needed */
	struct table copied; /* the parts of shared mappings that have been made private */
};

enum stop_kind {
	STOP_SYSCALL, /* it has not been made */
	STOP_SIGNAL,
	STOP_TICK, /* it is still running: call instance_wait() again */
	STOP_GONE,
};

struct stop {
	enum stop_kind kind;
	siginfo_t info;
};

/* Whether a stop is that of a single step, and no trap of the program's own. */
static inline bool stop_is_step(const struct stop *stop)
{
	return stop->kind == STOP_SIGNAL && stop->info.si_signo == SIGTRAP &&
	       stop->info.si_code != arch.breakpoint_code;
}

int instance_init(struct instance *instance, struct context *context);
void instance_deinit(struct instance *instance);

/* Lets it run, or take one step, with @signal delivered unless that is 0. */
void instance_resume(struct instance *instance, bool step, int signal);
/* Returns at its next stop, or when a signal handler of ours has run. One grown too large is gone. */
struct stop instance_wait(struct instance *instance);
/* Brings a stop for @signal about. */
void instance_signal(struct instance *instance, int signal);

/* At a STOP_SYSCALL: completes @regs, and lets all of them be set. The call is then over. */
void instance_reveal(struct instance *instance);

/* Really makes a call, leaving @regs alone unless it is rt_sigreturn. */
long instance_call(struct instance *instance, const struct system_call *call);
/* As rt_sigaction(), with our memory. @set may be NULL. */
bool instance_action(struct instance *instance, int signal, const struct signal_action *set,
		     struct signal_action *old);

bool instance_read(struct instance *instance, uint64_t address, void *buffer, size_t size);
bool instance_write(struct instance *instance, uint64_t address, const void *buffer, size_t size);
/* Reads a string of less than @size bytes. */
bool instance_read_string(struct instance *instance, uint64_t address, char *buffer, size_t size);

/* Whether a range holds any memory that is still shared with the outside. */
bool instance_shares(struct instance *instance, uint64_t address, uint64_t size);
/* Gives the instance its own copy of the shared memory at @address. False if there is none. */
bool instance_unshare(struct instance *instance, uint64_t address);

#endif
