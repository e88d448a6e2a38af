/* SPDX-License-Identifier: GPL-2.0-only */
/* What one trial showed. */
#ifndef TRIAL_OUTCOME_H
#define TRIAL_OUTCOME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/terms.h"
#include "context/holdings.h"

enum {
	OUTCOME_MAX_PEERS = 32,
	OUTCOME_MAX_TEXT = 2048,
};

/* A socket or pipe that leads outside, and that the trial wrote to or closed. */
struct peer {
	int fd;
	bool accepted;
	bool passed; /* one end of a pair, as a client passes to a local server */
	bool closed;
	unsigned int talks; /* connections used */
	unsigned int fetches; /* those that begin with a safe request */
	uint64_t size, digest;
};

/* The start of what was written to a stream. */
struct text {
	size_t size; /* of all of it */
	char bytes[OUTCOME_MAX_TEXT];
};

/* What a trial that waits for a command is given next. */
enum sequel {
	SEQUEL_BLANK,
	SEQUEL_WORD, /* one that means nothing */
	SEQUEL_REPEAT, /* the command that failed */
	SEQUEL_NAME, /* its first word */
	SEQUEL_NONSENSE, /* and then the end of the input */
	SEQUEL_PENDING, /* nothing, but the commands that it has read ahead are not hidden */
	SEQUEL_UNWIND, /* nothing, but its stack is unwound */
	SEQUEL_COUNT,
};

struct outcome {
	enum ending ending;
	int status; /* the exit status, the signal, or the system call */
	uint64_t steps;
	unsigned int calls; /* system calls */
	/* The innermost of the context's frames that is still on the stack at the end. */
	unsigned int rest;
	uint64_t sp;
	bool raised; /* the patch's last step was not meant to return */
	bool returned; /* every step of the patch did */
	bool left_patch; /* its stack has been used again, if only by frames just like the old ones */
	bool unwinding; /* a count of the recursion's depth has begun to fall */
	bool repeated; /* the fault came again, and was passed over */
	bool forks; /* it ended where it would have started a process */
	bool loads; /* it has opened a file to read it */
	bool signals; /* it would have sent a signal */
	bool same_fault; /* it ended where the task first faulted */

	bool reads_input; /* a thread waits on standard input or a terminal */
	bool terminal;
	bool converses; /* somebody watches for each answer, as nobody does a filter's */
	bool ends_well; /* it is a filter, and exits with status 0 once its input ends */
	bool owes_nothing; /* but it flushes each answer, and has none left for that end */
	int input; /* its descriptor, if the task had that open; or -1 */
	int typed_ahead; /* the bytes that it has yet to give */
	bool line_may_remain; /* input is pending, and is a terminal's or not read in bulk */
	bool sets_terminal; /* its modes were changed, as a line editor does after each line */
	bool handed_over; /* the thread that reads is not the one that faulted */
	bool waits_for_thread; /* the faulting one rests on a condition, as a pool's worker does */
	bool spins; /* it only polls, again and again, and never blocks */
	bool hears_once; /* it asks for events that are told only once, as edge-triggered ones are */
	int waits_on; /* the one accepted socket that the faulting thread waits on, or -1 */
	long watches_by; /* or the call by which it waits for events of any other kind, or 0 */
	unsigned int sockets; /* the clients and listeners that it polls, if not by epoll */
	uint64_t input_buffer, input_size; /* of the program's own, if it reads ahead */
	uint64_t line_buffer; /* or if it reads a terminal's lines */

	bool told; /* our message came out */
	bool told_user; /* on a standard stream or a terminal */
	bool told_client;
	bool unflushed; /* it is still in stdout's buffer, with no line end or on its way to a terminal */
	bool relayed; /* it came out only once the patch's own calls were over */
	struct text shown; /* on standard output or a terminal, with what stdio still holds */
	struct text errors; /* on standard error */
	uint64_t logged; /* bytes */
	uint64_t stored; /* bytes to files that are no logs, and changes to their names */
	uint64_t
		exported; /* those of the bytes that went to a file which was then whole, and closed */
	bool makes_files, renames;
	int file_locks; /* how many more files are locked than at the fault */
	struct peer peers[OUTCOME_MAX_PEERS];
	unsigned int peer_count;
	bool crowded; /* there were more */
	const struct outcome *later; /* what a server does once its timers expire, or NULL */

	/* What the sequel does, where the program waits for a command. */
	enum ending next_ending;
	int next_status;
	struct text next_shown; /* on either stream */
	struct text next_answer; /* a repeat's, on standard output, less a line editor's echo */
	bool next_complains; /* on standard error */
	bool next_sets_terminal;
	bool next_waited; /* the word met silence, and the end of a statement was sent */
	bool next_swallowed; /* the sequel met silence, and did not when it was sent again */
	bool next_belated; /* a blank line was answered, and a second was not */
	bool next_differs; /* from its answer when it was sent again */
	bool next_same_fault;
	const struct outcome
		*sequels[SEQUEL_COUNT]; /* the same trial with another, once it is run */

	const struct regs *waiter; /* with SEQUEL_UNWIND: those of the loop's frame, or NULL */
	uint64_t streams; /* a digest of where descriptors 0 to 2 lead at the end */
	uint64_t blocked;
	uint64_t held; /* a mask of the context's holdings */
	/* The tallies and anchors that are empty again, or point to a frame that is left. */
	uint64_t lifted;
	uint64_t words[HOLDINGS_MAX]; /* of each holding */
};

/* @outcome may be NULL. */
static inline bool outcome_waits(const struct outcome *outcome)
{
	return outcome && outcome->ending == ENDING_WAITS;
}

static inline const struct peer *outcome_peer(const struct outcome *outcome, int fd)
{
	for (unsigned int i = 0; i < outcome->peer_count; i++)
		if (outcome->peers[i].fd == fd)
			return &outcome->peers[i];
	return NULL;
}

#endif
