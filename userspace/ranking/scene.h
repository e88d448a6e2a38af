/* SPDX-License-Identifier: GPL-2.0-only */
/* What the trials together show of the operation that failed, and of who is waiting for it. */
#ifndef RANKING_SCENE_H
#define RANKING_SCENE_H

#include "trial/outcome.h"

enum {
	SCENE_MAX_TRIALS = 256
};

enum {
	NO_CLIENT = -1,
};

/* How much of the operation a trial lets go on as if it had succeeded. */
enum probe {
	PROBE_NONE,
	PROBE_OUTER, /* what lies in the outer frames */
	PROBE_WHOLE, /* all but the rest of the function that faulted, at most */
};

struct scene {
	/* Of the process and the fault. */
	bool main_process;
	bool serves; /* it has clients */
	bool takes_keys; /* from a terminal, one by one */
	bool persists; /* it has a data file open for writing */

	bool in_runtime; /* a call of the C or C++ library faulted */
	bool in_stream; /* a C++ stream has called the code that faulted */
	bool locks_files;
	bool hoards; /* each turn of a runaway recursion keeps a descriptor open */
	bool aborted; /* a plain abort(), which only a return to a terminal excuses */
	bool abandons_libc; /* a call of it is cut short, and may hold a lock that cannot be found */
	unsigned int recursion, lender;

	unsigned int floor; /* the innermost frame that a patch leaves on the stack while it runs */
	uint64_t locks, tallies, anchors, depths; /* masks of the holdings */
	uint64_t call_locks; /* locks that a probe keeps only by skipping their release */
	unsigned int anchor_frames[64];
	const char *message;
	const char *cause; /* the text of the errno that a return sets */

	bool last_resort; /* every stage has been through, and found nothing */

	/* Of the survey: trials in which the operation goes on, and one in which it is left out. */
	bool surveyed;
	unsigned int loop; /* the frame that waits for new input, or 0 if none does */
	const struct outcome *waiting; /* the probe that showed it */
	const struct outcome *idle; /* a return straight into @loop; may be NULL */
	const struct outcome *failure; /* a return on which its caller gives up; may be NULL */
	bool mid_line; /* a line editor has taken part of a line, and the rest is still to be read */
	bool unprompted; /* that may be so, and is if any way out brings a prompt */
	int traced_client; /* as found in the frames, or NO_CLIENT */
	struct outcome *unharmed; /* no frame was discarded; may be NULL */
	const struct outcome *trials[SCENE_MAX_TRIALS];
	enum probe probes[SCENE_MAX_TRIALS];
	unsigned int trial_count;
};

/* Who would have heard of the operation. */
struct audience {
	int client; /* or NO_CLIENT */
	bool passed; /* its socket might as well lead to a helper, so it is never hung up on */
	bool others; /* a replica, a subscriber or an upstream server */
	bool stores; /* a file that is no log */
	bool probe_stores; /* so it is not only the error path that does */
	bool finished; /* a probe took the whole operation to the next wait */
	bool known; /* and somebody was answered, if it is a request */
};

/* Whether that trial is a probe which took the whole operation to the next wait. */
static inline bool scene_finishes(const struct scene *scene, unsigned int index)
{
	return scene->probes[index] == PROBE_WHOLE && outcome_waits(scene->trials[index]);
}

void scene_add(struct scene *scene, const struct outcome *outcome, enum probe probe);
struct audience scene_audience(const struct scene *scene);
/* Whether it passes a request that only reads on to another server, and goes back to its loop. */
bool only_relays(const struct outcome *outcome);
/* The most that @client was sent when the operation went on. */
uint64_t scene_longest_reply(const struct scene *scene, int client);
/* The locks that the program keeps even when nothing is discarded. */
uint64_t scene_kept_locks(const struct scene *scene);
/* Those that it is seen to release then. */
uint64_t scene_released_locks(const struct scene *scene);
/* The tallies that going on leaves at 0. */
uint64_t scene_cleared_tallies(const struct scene *scene);
/* A trial that has been seen to take that anchor up, or NULL. */
const struct outcome *scene_lifter(const struct scene *scene, unsigned int anchor);
/* Whether the operation was writing a file out, from its start to its end. */
bool scene_exports(const struct scene *scene);
/* Whether it runs to an end, as a command or a filter does, with nobody to come back to. */
bool scene_is_batch(const struct scene *scene);
/* Whether the fault is in a request of a client, and not in a command from standard input. */
bool scene_is_request(const struct scene *scene, const struct outcome *outcome);

#endif
