/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that settings, reports and records share. Each table is indexed by its enum. */
#ifndef BASE_TERMS_H
#define BASE_TERMS_H

#define BIT(n) (1U << (n))
#ifndef ARRAY_SIZE /* libiberty has it too */
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

enum mode {
	MODE_OFF,
	MODE_OBSERVE,
	MODE_RECOVER,
	MODE_COUNT,
};

enum fault {
	FAULT_NULL,
	FAULT_DIVIDE,
	FAULT_BUS,
	FAULT_STACK,
	FAULT_ASSERT,
	FAULT_THROW,
	FAULT_ILLEGAL,
	FAULT_WILD,
	FAULT_ABORT,
	FAULT_COUNT,
};

#define FAULTS_ALL (BIT(FAULT_COUNT) - 1)
#define FAULTS_DEFAULT (FAULTS_ALL & ~BIT(FAULT_WILD) & ~BIT(FAULT_ABORT))

enum ranking {
	RANKING_EVIDENCE,
	RANKING_PAPER,
	RANKING_CONSERVATIVE,
	RANKING_COUNT,
};

enum strategy {
	STRATEGY_PROFILE,
	STRATEGY_SBET,
	STRATEGY_FTET,
	STRATEGY_RETURN,
	STRATEGY_FER,
	STRATEGY_VOER,
	STRATEGY_CONTINUE,
	STRATEGY_INTERRUPT,
	STRATEGY_COUNT,
};

#define STRATEGIES_ALL (BIT(STRATEGY_COUNT) - 1)

/* How a trial ended. */
enum ending {
	ENDING_UNTRIED,
	ENDING_WAITS, /* for new input */
	ENDING_EXITS,
	ENDING_FAULTS,
	ENDING_BLOCKED, /* on a lock that nobody will release */
	ENDING_TIMEOUT,
	ENDING_UNMODELLED,
	ENDING_COUNT,
};

/* Worst first. */
enum grade {
	GRADE_REJECTED,
	GRADE_GUESSED,
	GRADE_DROPPED,
	GRADE_REPORTED,
	GRADE_COUNT,
};

enum verdict {
	VERDICT_DECLINE,
	VERDICT_DELIVER, /* to the program's handler, which repairs the fault: not a crash */
	VERDICT_OBSERVE, /* a way out was found, and the mode forbids taking it */
	VERDICT_RESUME,
	VERDICT_COUNT,
};

/* Where a trial's count of instructions came from. */
enum counter {
	COUNTER_NONE,
	COUNTER_STEPS,
	COUNTER_PERF,
	COUNTER_COUNT,
};

extern const char *const mode_names[MODE_COUNT];
extern const char *const fault_names[FAULT_COUNT];
extern const char *const fault_phrases[FAULT_COUNT]; /* "null pointer access" */
extern const int fault_errnos[FAULT_COUNT]; /* what an early return sets errno to */
extern const char *const ranking_names[RANKING_COUNT];
extern const char *const strategy_names[STRATEGY_COUNT];
extern const char *const ending_names[ENDING_COUNT];
extern const char *const grade_names[GRADE_COUNT];
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const counter_names[COUNTER_COUNT];

#endif
