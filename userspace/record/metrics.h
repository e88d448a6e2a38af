/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters in Prometheus's text format, for node_exporter's textfile collector. */
#ifndef RECORD_METRICS_H
#define RECORD_METRICS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	METRICS_MAX_SERIES = 256,
	METRICS_BUCKETS = 7
};

struct series {
	char *labels;
	uint64_t count;
};

/* All zeroes is a start. */
struct metrics {
	bool up, off, reload_failed;
	uint64_t unrecorded;
	unsigned int series_count;
	/* Past the limit, a new series has only its verdict for a label. */
	struct series series[METRICS_MAX_SERIES + 4];
	uint64_t pauses[METRICS_BUCKETS], pause_sum_us;
	uint64_t over_budget;
};

void metrics_count(struct metrics *metrics, const json_object *record);

/* Replaces reprieve.prom in @folder. Fails with a negative errno. */
int metrics_write(const struct metrics *metrics, const char *folder);

#endif
