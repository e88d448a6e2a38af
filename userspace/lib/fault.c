// SPDX-License-Identifier: LGPL-2.1-or-later
/* Hardware faults in bound ranges. The library has the signals only while some range is bound. */
#include "lib/fault.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/arch.h"
#include "lib/pool.h"
#include "lib/raise.h"
#include "lib/terminate.h"

/* Under the bindings' lock. */
static struct hook {
	int signo;
	bool installed;
	struct sigaction ours, previous;
	atomic_bool spent; /* @previous has SA_RESETHAND, and has had its one signal */
} hooks[] = { { SIGSEGV }, { SIGBUS }, { SIGFPE }, { SIGILL }, { SIGTRAP } };

#define HOOKS_END (hooks + sizeof(hooks) / sizeof(*hooks) - !arch_traps_by_sigtrap)

static bool is_function(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Whether the interrupted instruction caused the signal, and so would cause it again. */
static bool is_fault(const siginfo_t *info)
{
	switch (info->si_signo) {
	case SIGTRAP:
		return info->si_code == TRAP_BRKPT;
	case SIGBUS:
		return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
	case SIGSEGV:
		return info->si_code > 0 && info->si_code != SEGV_MTEAERR;
	default:
		return info->si_code > 0;
	}
}

/* The kernel gives no address with SI_KERNEL, as for a pointer that is not canonical. */
static bool has_address(const siginfo_t *info)
{
	return is_fault(info) && info->si_code != SI_KERNEL;
}

static struct sigaction take_previous_action(int signo)
{
	struct hook *hook = hooks;
	struct sigaction action;

	while (hook->signo != signo)
		hook++;
	bindings_read_lock();
	action = hook->previous;
	if (is_function(&action) && action.sa_flags & SA_RESETHAND &&
	    atomic_exchange(&hook->spent, true))
		action.sa_handler = SIG_DFL;
	bindings_read_unlock();
	return action;
}

/* A fault is left to happen again, so the core and the kernel's log show the real one. */
static void take_default_action(int signo, siginfo_t *info)
{
	sigaction(signo, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	if (!is_fault(info))
		syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signo, info);
}

static void pass_on(int signo, siginfo_t *info, void *context)
{
	struct sigaction action = take_previous_action(signo);

	if (is_function(&action) && action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signo, info, context);
	else if (is_function(&action))
		action.sa_handler(signo);
	else if (action.sa_handler == SIG_DFL || is_fault(info)) /* a fault cannot be ignored */
		take_default_action(signo, info);
}

static void raise_fault(const struct claim *claim, const siginfo_t *info, const ucontext_t *context)
{
	uintptr_t object = (uintptr_t)claim->binding->object, address = arch_untag(info->si_addr);
	struct reprieve_error error = {
		.object = claim->binding->object,
		/* With the object's tag, so that a handler can subtract the two. */
		.address = (void *)(object + (address - arch_untag(claim->binding->object))),
		.signo = info->si_signo,
		.errnum = errno,
	};
	bool on_fetch = (error.signo == SIGSEGV || error.signo == SIGBUS) &&
			address == arch_context_pc(context);

	memcpy(error.name, claim->binding->name, sizeof(error.name));
	/* The wait may be long, and another signal's handler may fault during it. */
	pthread_sigmask(SIG_SETMASK, &context->uc_sigmask, NULL);
	if (raise_to_handler(claim, &error) == REPRIEVE_CONTINUE)
		return;
	/* The unwinder reads code that has no tables, and would take the same fault. */
	if (on_fetch)
		terminate_without_cleanups(&error, context);
	terminate(&error);
}

static void on_signal(int signo, siginfo_t *info, void *context)
{
	struct claim claim;

	if (has_address(info) && binding_claim_address(&claim, info->si_addr))
		raise_fault(&claim, info, context);
	else
		pass_on(signo, info, context);
}

static void hook_install(struct hook *hook)
{
	struct sigaction action = { .sa_flags = SA_ONSTACK | SA_RESTART };

	if (hook->installed)
		return;
	sigaction(hook->signo, NULL, &hook->previous);
	/* With its flags and mask, the kernel enters the previous handler's state for us. */
	if (is_function(&hook->previous))
		action = hook->previous;
	action.sa_sigaction = on_signal;
	action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
	hook->spent = false;
	hook->installed = true;
	hook->ours = action;
	sigaction(hook->signo, &action, NULL);
}

void faults_rearm(void)
{
	struct sigaction current;

	bindings_read_lock();
	for (struct hook *hook = hooks; hook < HOOKS_END; hook++)
		if (hook->installed && bindings_have_ranges() &&
		    !sigaction(hook->signo, NULL, &current) && current.sa_handler == SIG_DFL)
			sigaction(hook->signo, &hook->ours, NULL);
	bindings_read_unlock();
}

static void hook_remove(struct hook *hook)
{
	struct sigaction current;

	sigaction(hook->signo, NULL, &current);
	if (current.sa_sigaction == on_signal) {
		if (hook->spent)
			hook->previous.sa_handler = SIG_DFL;
		sigaction(hook->signo, &hook->previous, NULL);
	} else if (is_function(&current)) {
		/* A later handler may pass signals to ours. Hooking it in turn would make a loop. */
		return;
	}
	hook->installed = false;
}

static int range_add(struct binding *binding)
{
	int err = binding_add_range(binding);

	if (err)
		return err;
	err = pool_retain();
	if (err) {
		binding_remove_range(binding->object);
		return err;
	}
	for (struct hook *hook = hooks; hook < HOOKS_END; hook++)
		hook_install(hook);
	return 0;
}

int reprieve_bind_range(const void *start, size_t size, const char *name, reprieve_handler *handler,
			void *args)
{
	struct binding *binding;
	int err;

	if (!size || size - 1 > UINTPTR_MAX - (uintptr_t)start)
		return -EINVAL;
	err = binding_new(&binding, start, size, name, handler, args);
	if (err)
		return err;
	bindings_write_lock();
	err = range_add(binding);
	bindings_write_unlock();
	if (err)
		binding_put(binding);
	return err;
}

int reprieve_unbind_range(const void *start)
{
	struct binding *binding;

	bindings_write_lock();
	binding = binding_remove_range(start);
	if (binding && !bindings_have_ranges()) {
		for (struct hook *hook = hooks; hook < HOOKS_END; hook++)
			hook_remove(hook);
		pool_release();
	}
	bindings_write_unlock();
	if (!binding)
		return -ENOENT;
	binding_retire(binding);
	return 0;
}
