// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the faulting thread does, as task work ahead of get_signal(). The signal stays queued
 * throughout and only a patch removes it, so every early return is the ordinary delivery.
 */
#include "freeze.h"

#include "areas.h"
#include "describe.h"
#include "hold.h"
#include "incident.h"
#include "instance.h"
#include "pages.h"
#include "patch.h"
#include "queue.h"
#include "signals.h"

static enum reprieve_outcome carry_out(struct incident *in)
{
	if (in->verdict != REPRIEVE_RESUMED)
		return in->verdict;
	if (fatal_signal_pending(current))
		return REPRIEVE_KILLED;
	in->error = patch_apply(in, in->patch);
	return in->error ? REPRIEVE_FAILED : REPRIEVE_RESUMED;
}

static enum reprieve_outcome ask(struct incident *in, const struct fault *fault)
{
	in->frozen_at = jiffies;
	in->max_pages = fault->max_pages;
	incident_set_deadline(in, fault->deadline_ms);
	if (describe_task(in, fault) || areas_capture(in) || pages_init(in) || !queue_add(in))
		return REPRIEVE_DECLINED;
	incident_await_verdict(in);
	queue_remove(in);
	return carry_out(in);
}

static void freeze(struct incident *in, const struct fault *fault)
{
	enum reprieve_outcome outcome;

	if (hold_siblings(in))
		return;
	outcome = ask(in, fault);
	if (outcome != REPRIEVE_RESUMED) {
		/* A debugger that has attached meanwhile would have to wait for the siblings. */
		in->doomed = signal_concede(fault->signo) && !fatal_signal_pending(current) &&
			     !current->ptrace;
		instance_kill(in);
	}
	hold_end(in);
	incident_settle(in, outcome);
}

void freeze_current(const struct fault *fault)
{
	struct incident *in = incident_create();

	if (!in)
		return;
	freeze(in, fault);
	incident_put(in);
}
