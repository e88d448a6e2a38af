// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/scribe.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/places.h"
#include "base/text.h"
#include "daemon/daemon.h"
#include "daemon/errand.h"
#include "record/field.h"
#include "record/journal.h"
#include "record/metrics.h"

/* A job weighs about as many KiB as it holds, so that bare records are the last to be dropped. */
enum {
	BASE_WEIGHT = 8,
	ITEM_WEIGHT = 2,
	CORE_WEIGHT = 4096,
	MAX_WEIGHT = 64 << 10
};

struct job {
	STAILQ_ENTRY(job) link;
	unsigned int weight;
	json_object *record; /* or else it is a fate */
	int core;
	struct trail trail;
	char text[VALUE_MAX_COMMAND]; /* the command, or the fate */
};

static struct {
	pthread_mutex_t lock; /* taken within the daemon's */
	pthread_cond_t work;
	STAILQ_HEAD(, job) jobs;
	unsigned int weight, dropped;
	bool up, off, reload_failed;
	bool stale, writing;
} desk = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
	   STAILQ_HEAD_INITIALIZER(desk.jobs) };

static struct metrics metrics;

static void free_job(struct job *job)
{
	json_object_put(job->record);
	if (job->core >= 0)
		close(job->core);
}

/* Only a change is worth a line: a full disk fails every time. */
static void complain(int *last, int err, const char *folder)
{
	if (err && err != *last)
		log_line(LOG_ERR, "cannot write to %s: %s; recovery goes on", folder,
			 strerror(-err));
	*last = err;
}

static void write_record(struct job *job)
{
	const char *store = PLACE(PLACE_RECORDS);
	int err = store_add(store, 0755, job->record, job->core);
	char message[TEXT_MAX];
	static int last;

	complain(&last, err, store);
	metrics.unrecorded += !!err;
	metrics_count(&metrics, job->record);
	journal_send(job->record);
	if (!log_is_journal()) {
		record_message(job->record, message, sizeof(message));
		log_line(LOG_NOTICE, "%s", message);
	}
	if (*job->text)
		errand_command(job->text, text_serialize(job->record, 0));
}

/* Called with the lock, which it drops meanwhile. */
static void write_metrics(void)
{
	unsigned int dropped = desk.dropped;
	static int last;

	metrics.up = desk.up;
	metrics.off = desk.off;
	metrics.reload_failed = desk.reload_failed;
	metrics.unrecorded += dropped;
	desk.dropped = 0;
	desk.stale = false;
	pthread_mutex_unlock(&desk.lock);
	if (dropped)
		log_line(LOG_ERR, "%u crashes came too fast to be recorded", dropped);
	complain(&last, metrics_write(&metrics, reprieved.metrics_folder),
		 reprieved.metrics_folder);
	malloc_trim(0);
	pthread_mutex_lock(&desk.lock);
}

/* The same. */
static void do_job(struct job *job)
{
	STAILQ_REMOVE_HEAD(&desk.jobs, link);
	desk.weight -= job->weight;
	desk.stale |= !!job->record;
	pthread_mutex_unlock(&desk.lock);
	if (job->record)
		write_record(job);
	else
		store_set_fate(PLACE(PLACE_RECORDS), &job->trail, job->text);
	free_job(job);
	free(job);
	pthread_mutex_lock(&desk.lock);
}

static void *run(void *unused)
{
	enum {
		JOBS_PER_METRICS = 256
	};

	pthread_mutex_lock(&desk.lock);
	for (;;) {
		desk.writing = true;
		for (int i = 0; i < JOBS_PER_METRICS && !STAILQ_EMPTY(&desk.jobs); i++)
			do_job(STAILQ_FIRST(&desk.jobs)); /* NOLINT(*.Malloc): it unlinks the job */
		if (desk.stale)
			write_metrics();
		desk.writing = false;
		while (!desk.stale && STAILQ_EMPTY(&desk.jobs))
			pthread_cond_wait(&desk.work, &desk.lock);
	}
	return NULL;
}

int scribe_start(void)
{
	return daemon_thread(run, NULL);
}

static void submit(struct job *job, const char *text)
{
	unsigned int most = job->weight > BASE_WEIGHT ? MAX_WEIGHT * 3 / 4 : MAX_WEIGHT;
	struct job *copy;

	snprintf(job->text, sizeof(job->text), "%s", text);
	pthread_mutex_lock(&desk.lock);
	if (job->core >= 0 && desk.weight < MAX_WEIGHT / 2) {
		job->weight += CORE_WEIGHT;
	} else if (job->core >= 0) {
		close(job->core);
		job->core = -1;
	}
	copy = desk.weight < most ? malloc(sizeof(*copy)) : NULL;
	if (copy) {
		*copy = *job;
		desk.weight += job->weight;
		STAILQ_INSERT_TAIL(&desk.jobs, copy, link);
	} else {
		desk.dropped += !!job->record;
		desk.stale = true;
		free_job(job);
	}
	pthread_cond_signal(&desk.work);
	pthread_mutex_unlock(&desk.lock);
}

void scribe_record(json_object *record, int core, const char *command)
{
	size_t items = array_length(field_get(record, "stack")) +
		       array_length(field_get(record, "candidates"));

	submit(&(struct job){ .weight = BASE_WEIGHT + items * ITEM_WEIGHT,
			      .record = record,
			      .core = core },
	       command);
}

void scribe_fate(const struct trail *trail, const char *fate)
{
	submit(&(struct job){ .weight = 1, .core = -1, .trail = *trail }, fate);
}

void scribe_state(bool up, bool off, bool reload_failed)
{
	pthread_mutex_lock(&desk.lock);
	desk.up = up;
	desk.off = off;
	desk.reload_failed = reload_failed;
	desk.stale = true;
	pthread_cond_signal(&desk.work);
	pthread_mutex_unlock(&desk.lock);
}

bool scribe_is_idle(void)
{
	bool idle;

	pthread_mutex_lock(&desk.lock);
	idle = !desk.writing && !desk.stale && STAILQ_EMPTY(&desk.jobs);
	pthread_mutex_unlock(&desk.lock);
	return idle;
}
