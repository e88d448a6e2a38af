/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the engine made of one incident. It holds addresses, symbols and reasons, and none of the
 * program's memory or output. Names come from the program's files: they are untrusted text.
 */
#ifndef ENGINE_REPORT_H
#define ENGINE_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/terms.h"

enum {
	REPORT_MAX_FRAMES = 64,
	REPORT_MAX_CANDIDATES = 160,
	REPORT_MAX_PAGES = 512,
};

struct report_frame {
	uint64_t pc;
	uint64_t offset; /* @pc as the ELF file has it, for addr2line */
	char file[256]; /* empty for generated code */
	char build_id[41];
	char function[160]; /* demangled; empty if there is no symbol */
	uint64_t function_offset;
};

/* A candidate and its trial: the paper's (t, r, d, s, c), and what the evidence made of it. */
struct report_candidate {
	enum strategy strategy;
	enum ending ending;
	unsigned int discarded;
	uint64_t steps;
	unsigned int completed;
	int status; /* the exit status, the signal or the system call that ended the trial */
	enum grade grade;
	char action[160]; /* "return -1 from parse_row" */
	const char *reason; /* why it has its grade, or why it lost; static */
};

struct report {
	enum verdict verdict;
	char reason[200];
	enum fault fault;
	uint64_t site; /* equal for repeats of one crash, in any process of the same build */
	uint64_t pause_ns; /* from the fault until the task was let go */
	enum counter counter;
	int hung_up; /* the descriptor of the client that was hung up on, or -1 */

	unsigned int depth; /* of the whole stack */
	unsigned int culprit; /* the innermost frame outside the C and C++ runtimes */
	unsigned int frame_count;
	struct report_frame frames[REPORT_MAX_FRAMES]; /* innermost first */

	/* In rank order: after VERDICT_RESUME and VERDICT_OBSERVE, the first is the choice. */
	unsigned int candidate_count;
	struct report_candidate candidates[REPORT_MAX_CANDIDATES];

	/* Pages that the engine and its trials touched. Filled only for before_resume(). */
	unsigned int page_count;
	uint64_t pages[REPORT_MAX_PAGES];
};

#endif
