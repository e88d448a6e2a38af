/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_STRESS_CRASHER_H
#define SELFTESTS_STRESS_CRASHER_H

/* The thread that takes this signal exits, alone. */
#define CRASHER_END_THREAD SIGUSR1
/* What it exits with at the end of its input, once a request has failed. */
#define CRASHER_STATUS 3

enum crasher_news {
	CRASHER_READY, /* with the id of a sibling that sleeps */
	CRASHER_CRASHING, /* with the count of requests, as the next */
	CRASHER_FAILED,
	CRASHER_ANSWERED, /* which is a made-up success */
};

struct crasher_word {
	enum crasher_news news;
	int number;
};

#endif
