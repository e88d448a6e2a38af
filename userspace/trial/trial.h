/* SPDX-License-Identifier: GPL-2.0-only */
/* One run in a fresh instance, from which nothing reaches the outside. */
#ifndef TRIAL_TRIAL_H
#define TRIAL_TRIAL_H

#include "base/clock.h"
#include "context/command.h"
#include "context/farewell.h"
#include "context/scanner.h"
#include "context/suspects.h"
#include "trial/outcome.h"

/* What the trials of one incident share. */
struct trials {
	struct context *context;
	/* Stands for counter_open(), unless NULL. */
	int (*open_counter)(void *data, pid_t instance, uint64_t period);
	void *counter_data;
	uint64_t deadline_ns; /* on CLOCK_MONOTONIC */
	uint64_t budget_ns; /* of one trial's CPU time */
	uint64_t loading_ns; /* its least, once the trial has opened a file to read it */
	uint64_t max_steps; /* if not 0, instructions are counted, and a trial ends at this many */
	/* The program's own read-ahead, which trials see as blank lines. */
	struct own_input hidden;
	bool blanks_initials; /* only the first byte of each of its lines */
	struct farewells farewells;

	bool lingers; /* timers that are running at a wait fire once, since they may write */
	bool follows_up; /* a program that waits for a command is then given a blank line */
	bool converses; /* it has been seen to take commands, though it gives no prompt */
	enum sequel sequel; /* or this in its place */
	char command[COMMAND_SIZE]; /* the line of SEQUEL_REPEAT or SEQUEL_NAME */
	const struct frame *loop_caller; /* of SEQUEL_UNWIND */
	enum counter counter; /* as the trials have found it */
	bool miscounted; /* the hardware's count has a gap, so no more trials are run */
	int error; /* why an instance could not be made */
};

bool trials_are_late(const struct trials *trials);

/* Whether the survey has changed what trials are given, so that earlier ones must be run again. */
static inline bool trials_have_changed(const struct trials *trials)
{
	return trials->hidden.address || trials->farewells.count || trials->converses;
}

struct trial {
	struct patch patch;
	unsigned int signal_frames; /* that its steps are chained by */
	/* If not 0, the patch only returns from so many frames, and so does each repeat of the fault. */
	unsigned int pops;
	int64_t value; /* that those return */
	bool lends; /* each null pointer that is then used is given an empty object */
};

void trial_run(struct trials *trials, const struct trial *trial, struct outcome *outcome);
/* Lets the operation go on as if each faulting instruction had given 0, to see what it would do. */
void trial_go_on(struct trials *trials, struct outcome *outcome);
/*
 * Runs a patch with @suspect changed to a duplicate of its descriptor, and that client gone.
 * Returns whether the program then uses the duplicate, so that this is where it keeps its client.
 */
bool trial_suspect(struct trials *trials, const struct patch *patch, const struct suspect *suspect);

#endif
