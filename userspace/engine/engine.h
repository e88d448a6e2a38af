/* SPDX-License-Identifier: GPL-2.0-only */
/* One incident to its verdict: a worker's whole job, on either backend. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/report.h"
#include "process/incident.h"

struct engine_settings {
	enum mode mode; /* MODE_OBSERVE or MODE_RECOVER */
	unsigned int faults; /* BIT(enum fault) */
	unsigned int strategies; /* BIT(enum strategy) */
	enum ranking ranking;
	unsigned int deadline_ms; /* a trial's budget is a share of it */
	unsigned int timeout, steps, frames; /* the paper's TIMEOUT, STEPS and FRAMES */
};

#define ENGINE_DEFAULTS                                                                          \
	{                                                                                        \
		.mode = MODE_RECOVER, .faults = FAULTS_DEFAULT, .strategies = STRATEGIES_ALL,    \
		.ranking = RANKING_EVIDENCE, .deadline_ms = 1000, .timeout = 1000, .steps = 100, \
		.frames = 1,                                                                     \
	}

/* What on_fault() makes of a fault. */
enum answer {
	ANSWER_GO_ON, /* try candidates as usual */
	ANSWER_CONTINUE, /* the cause is mended: resume with a patch that changes nothing */
	ANSWER_DECLINE,
};

/* What a caller may add to an incident's course. Each may be NULL. */
struct engine_hooks {
	void *data;
	bool unannounced; /* the backend shows the program's user no notice */
	/*
	 * Called once for a crash that has no veto and is not among those never recovered, in
	 * MODE_RECOVER alone, whether or not settings->faults has its kind, and before any
	 * candidate is tried. @report has its fault, site and frames. ITIMER_REAL is stopped
	 * meanwhile, and the time is not charged to the deadline. With any answer but ANSWER_GO_ON
	 * the hook has written report->reason. ANSWER_CONTINUE gives VERDICT_RESUME with no
	 * candidate, and before_resume() is not called.
	 */
	enum answer (*on_fault)(void *data, struct incident *in, struct report *report);
	/* Whether before_resume() is to be called for a recovery at @site. */
	bool (*wants_pages)(void *data, uint64_t site);
	/* The last look at the task's memory. @report has its fault, site and pages. */
	void (*before_resume)(void *data, struct incident *in, const struct report *report);
	/*
	 * Gets a crash's @report, whole but for the pause, before the task is let go, and so
	 * lengthens the pause. A resume may yet fail, and become a decline.
	 */
	void (*before_end)(void *data, const struct report *report);
	/* Opens a disabled perf counter of @instance's instructions, where we may not. */
	int (*open_counter)(void *data, pid_t instance, uint64_t period);
};

/*
 * Loads the runtime profiles. Call it once, before the first incident and before any sandbox
 * closes the file system. A bad profile is named on standard error and left out.
 */
void engine_init(void);

/*
 * Decides, ends @in with its resume() or release(), and only then completes @report.
 * It uses SIGALRM and ITIMER_REAL meanwhile, and waits for no process but its instances.
 * What files tell is cached for later incidents.
 */
void engine_run(struct incident *in, const struct engine_settings *settings,
		const struct engine_hooks *hooks, struct report *report);

#endif
