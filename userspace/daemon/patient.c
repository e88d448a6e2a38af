// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/patient.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "daemon/daemon.h"
#include "daemon/scribe.h"

enum {
	SWEEP_EVERY = 1024
};

static struct patient *patients;

static struct patient **find(pid_t pid, uint64_t start_ns)
{
	struct patient **link = &patients;

	while (*link && ((*link)->pid != pid || (*link)->start_ns != start_ns))
		link = &(*link)->next;
	return link;
}

/* The event of an exit is lost if the ring is full, or if it overtakes the incident. */
static void sweep(void)
{
	for (struct patient **link = &patients, *patient; (patient = *link);) {
		if (!patient->references && kill(patient->pid, 0) && errno == ESRCH) {
			*link = patient->next;
			free(patient);
		} else {
			link = &patient->next;
		}
	}
}

struct patient *patient_get(const struct reprieve_info *info)
{
	static unsigned int made;
	struct patient *patient;

	pthread_mutex_lock(&reprieved.lock);
	patient = *find(info->pid, info->start_ns);
	if (!patient) {
		if (++made % SWEEP_EVERY == 0)
			sweep();
		patient = malloc(sizeof(*patient));
		if (patient) {
			*patient = (struct patient){ patients, info->pid, info->start_ns };
			patients = patient;
		}
	}
	if (patient)
		patient->references++;
	pthread_mutex_unlock(&reprieved.lock);
	return patient;
}

/* Its records are with the scribe by now, so their fate comes after them. */
static void discharge(struct patient *patient)
{
	char fate[RECORD_MAX_FATE];

	if (!patient->exited || patient->references)
		return;
	if (patient->trail.count)
		scribe_fate(&patient->trail, patient->restarting ?
						     "ended in a planned restart" :
						     record_fate(patient->status, fate));
	*find(patient->pid, patient->start_ns) = patient->next;
	free(patient);
}

void patient_put(struct patient *patient)
{
	pthread_mutex_lock(&reprieved.lock);
	patient->references--;
	discharge(patient);
	pthread_mutex_unlock(&reprieved.lock);
}

bool patient_enter(struct patient *patient, const struct reprieve_info *info, uint64_t deadline_ms)
{
	bool entered;

	pthread_mutex_lock(&reprieved.lock);
	while (patient->busy && daemon_wait(deadline_ms))
		;
	entered = !patient->busy;
	patient->busy = true;
	if (entered && patient->exec_id != info->exec_id) {
		patient->exec_id = info->exec_id;
		patient->history = (struct history){ 0 };
	}
	pthread_mutex_unlock(&reprieved.lock);
	return entered;
}

void patient_leave(struct patient *patient)
{
	pthread_mutex_lock(&reprieved.lock);
	patient->busy = false;
	pthread_cond_broadcast(&reprieved.changed);
	pthread_mutex_unlock(&reprieved.lock);
}

void patient_note(struct patient *patient, const json_object *record)
{
	pthread_mutex_lock(&reprieved.lock);
	trail_add(&patient->trail, record);
	pthread_mutex_unlock(&reprieved.lock);
}

void patient_exited(const struct module_event *event)
{
	struct patient *patient;

	pthread_mutex_lock(&reprieved.lock);
	patient = *find(event->pid, event->start_ns);
	if (patient) {
		patient->exited = true;
		patient->status = event->status;
		discharge(patient);
	}
	pthread_mutex_unlock(&reprieved.lock);
}

bool patient_explains(const struct module_event *event)
{
	struct patient *patient;
	bool explained;

	pthread_mutex_lock(&reprieved.lock);
	patient = *find(event->pid, event->start_ns);
	explained = patient && (patient->references || patient->history.fatal_signo);
	pthread_mutex_unlock(&reprieved.lock);
	return explained;
}

bool patient_plan_restart(struct patient *patient, const char *unit)
{
	bool first;

	pthread_mutex_lock(&reprieved.lock);
	first = !patient->restart_unit;
	patient->restart_unit = hash_text(HASH_START, unit);
	pthread_mutex_unlock(&reprieved.lock);
	return first;
}

bool patient_begin_restart(pid_t pid, uint64_t start_ns)
{
	struct patient *patient;
	bool due;

	pthread_mutex_lock(&reprieved.lock);
	patient = *find(pid, start_ns);
	due = patient && !patient->exited && !patient->restarting;
	for (struct patient *other = patients; due && other; other = other->next)
		other->restarting |= other->restart_unit == patient->restart_unit;
	pthread_mutex_unlock(&reprieved.lock);
	return due;
}
