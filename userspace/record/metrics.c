// SPDX-License-Identifier: GPL-2.0-only
#include "record/metrics.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/terms.h"
#include "base/text.h"
#include "record/field.h"

enum {
	MAX_LABEL = 200,
	MAX_LABELS = 4 * (2 * MAX_LABEL + 16)
};

static const uint64_t bucket_us[METRICS_BUCKETS - 1] = {
	3000, 10000, 30000, 100000, 300000, 1000000
};

static char *append_label(char *out, const json_object *record, const char *key)
{
	char safe[MAX_LABEL];

	out += sprintf(out, "%s=\"", key);
	for (const char *c = text_escape(safe, sizeof(safe), field_text(record, key)); *c; c++) {
		if (*c == '"' || *c == '\\')
			*out++ = '\\';
		*out++ = *c;
	}
	return stpcpy(out, "\",");
}

static bool count_series(struct metrics *metrics, const json_object *record,
			 const char *const *keys, unsigned int limit)
{
	char labels[MAX_LABELS], *end = labels;
	struct series *series = metrics->series;

	while (*keys)
		end = append_label(end, record, *keys++);
	end[-1] = '\0';
	for (; series < metrics->series + metrics->series_count; series++)
		if (!strcmp(series->labels, labels))
			return ++series->count;
	if (metrics->series_count >= limit)
		return false;
	*series = (struct series){ strdup(labels), 1 };
	metrics->series_count += !!series->labels;
	return series->labels;
}

void metrics_count(struct metrics *metrics, const json_object *record)
{
	static const char *const keys[] = { "unit", "program", "fault", "verdict", NULL };
	uint64_t pause_us = field_number(record, "pause_us");
	int bucket = 0;

	if (!count_series(metrics, record, keys, METRICS_MAX_SERIES))
		count_series(metrics, record, &keys[3], ARRAY_SIZE(metrics->series));
	metrics->over_budget += field_flag(record, "over_budget");
	if (!field_is(record, "verdict", verdict_names[VERDICT_RESUME]))
		return;
	while (bucket < METRICS_BUCKETS - 1 && pause_us > bucket_us[bucket])
		bucket++;
	metrics->pauses[bucket]++;
	metrics->pause_sum_us += pause_us;
}

static void print_header(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP reprieve_%s %s\n# TYPE reprieve_%s %s\n", name, help, name, type);
}

static void print_single(FILE *out, const char *name, const char *type, const char *help,
			 uint64_t value)
{
	print_header(out, name, type, help);
	fprintf(out, "reprieve_%s %" PRIu64 "\n", name, value);
}

static void print_pauses(FILE *out, const struct metrics *metrics)
{
	uint64_t count = 0;

	print_header(out, "pause_seconds", "histogram", "How long recovered tasks were frozen.");
	for (int i = 0; i < METRICS_BUCKETS; i++) {
		char bound[16] = "+Inf";

		if (i < METRICS_BUCKETS - 1)
			snprintf(bound, sizeof(bound), "%g", bucket_us[i] / 1e6);
		count += metrics->pauses[i];
		fprintf(out, "reprieve_pause_seconds_bucket{le=\"%s\"} %" PRIu64 "\n", bound,
			count);
	}
	fprintf(out, "reprieve_pause_seconds_sum %.6f\nreprieve_pause_seconds_count %" PRIu64 "\n",
		metrics->pause_sum_us / 1e6, count);
}

int metrics_write(const struct metrics *metrics, const char *folder)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int err;

	if (!out)
		return -errno;
	print_single(out, "up", "gauge", "Whether reprieved is running.", metrics->up);
	print_single(out, "off", "gauge", "Whether the emergency stop is set.", metrics->off);
	print_single(out, "reload_failed", "gauge", "Whether the last reload was refused.",
		     metrics->reload_failed);
	print_header(out, "incidents_total", "counter", "Crashes, by what was done about them.");
	for (unsigned int i = 0; i < metrics->series_count; i++)
		fprintf(out, "reprieve_incidents_total{%s} %" PRIu64 "\n",
			metrics->series[i].labels, metrics->series[i].count);
	print_single(out, "over_budget_total", "counter", "Crashes that were past a budget.",
		     metrics->over_budget);
	print_single(out, "unrecorded_total", "counter", "Crashes that could not be stored.",
		     metrics->unrecorded);
	print_pauses(out, metrics);
	err = fclose(out) ? -ENOMEM : file_replace(folder, "reprieve.prom", text, false);
	free(text);
	return err;
}
