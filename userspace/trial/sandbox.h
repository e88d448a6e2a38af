/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The world as a trial sees it. Every system call is answered here, from a model; the few that
 * touch nothing but the instance's own memory or signal state are then really made.
 */
#ifndef TRIAL_SANDBOX_H
#define TRIAL_SANDBOX_H

#include <limits.h>

#include "trial/files.h"
#include "trial/instance.h"
#include "trial/outcome.h"
#include "trial/strands.h"

#define TIMEOUT_INVALID LONG_MIN /* one that the kernel refuses */

/* What stdout held at the fault, or when the last line was typed, and has yet to come out. */
struct stale {
	size_t size;
	char start[16];
	bool begun; /* its start has come out */
};

struct sandbox {
	struct context *context;
	struct instance instance;
	struct outcome *outcome;
	struct files files;
	struct strands strands;
	uint64_t mapped; /* bytes of new memory */
	long ahead_ms; /* of the real time, by the sleeps that it has skipped */
	bool loads; /* it has opened a file to read it */
	struct stale stale;
};

/* Answers a call. It may instead end the trial, or block the strand with strand_block(). */
typedef long model_fn(struct sandbox *sandbox, const struct system_call *call);

struct model {
	long number;
	model_fn *answer;
};

/* One table for each family of calls, ending with a NULL answer. */
extern const struct model memory_models[], process_models[], descriptor_models[], path_models[],
	transfer_models[], poll_models[], thread_models[], clock_models[];

long sandbox_answer(struct sandbox *sandbox, const struct system_call *call);
/* The first ending stands. Returns 0, for a model to return. */
long sandbox_end(struct sandbox *sandbox, enum ending ending, int status);

/* Models that several families use. */
model_fn model_succeed, model_really, model_refuse;

/* Copies a result to the instance. Returns 0 or -EFAULT. */
long sandbox_put(struct sandbox *sandbox, uint64_t address, const void *bytes, size_t size);
/* The same, unless @address is NULL. */
long sandbox_put_optional(struct sandbox *sandbox, uint64_t address, const void *bytes,
			  size_t size);
/* Returns how many bytes it has given, or -EFAULT. */
long sandbox_put_random(struct sandbox *sandbox, uint64_t address, size_t size);
/* A relative timespec in the instance, in milliseconds rounded up; negative for NULL. */
long sandbox_timeout(struct sandbox *sandbox, uint64_t address, long fraction_per_ms);

#endif
