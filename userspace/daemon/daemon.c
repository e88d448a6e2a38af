// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/daemon.h"

#include <string.h>

#include "base/clock.h"
#include "daemon/scribe.h"
#include "policy/stop.h"

enum {
	THREAD_STACK = 512 << 10
};

struct daemon reprieved = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.changed = PTHREAD_COND_INITIALIZER,
};

bool daemon_wait(uint64_t deadline_ms)
{
	const struct timespec deadline = { deadline_ms / 1000, deadline_ms % 1000 * 1000000 };

	return !pthread_cond_clockwait(&reprieved.changed, &reprieved.lock, CLOCK_MONOTONIC,
				       &deadline);
}

int daemon_thread(void *(*run)(void *data), void *data)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int err;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	err = pthread_create(&thread, &attributes, run, data);
	pthread_attr_destroy(&attributes);
	return -err;
}

/* Rules match by name and the gate by id, so it watches everything or nothing. */
static int adopt(struct rules *rules)
{
	static const struct subject anybody;
	struct settings settings;
	int err;

	/* It holds an incident until we take it and apply its own rule's. */
	rules_resolve(rules, &anybody, &settings, NULL);
	err = module_set_default_deadline(reprieved.module, settings.engine.deadline_ms);
	err = err ?: module_watch(reprieved.module, (const char *[]){ "/" }, !rules_are_off(rules));
	if (err) {
		snprintf(reprieved.reload_error, sizeof(reprieved.reload_error),
			 "cannot set the gate: %s", strerror(-err));
		return err;
	}
	rules_free(&reprieved.rules);
	reprieved.rules = *rules;
	*reprieved.reload_error = '\0';
	return 0;
}

void daemon_publish(void)
{
	bool off = module_is_off() > 0;
	static bool was_off;

	if (off != was_off)
		log_line(LOG_WARNING,
			 off ? STOP_REASON " until `reprieve on`" : "reprieve is on again");
	was_off = off;
	scribe_state(true, off, *reprieved.reload_error);
}

int daemon_reload(void)
{
	struct rules rules = { 0 };
	int err;

	err = rules_load(&rules, reprieved.reload_error) ?: adopt(&rules);
	if (err) {
		rules_free(&rules);
		log_line(LOG_ERR, "the settings were refused: %s", reprieved.reload_error);
	}
	daemon_publish();
	return err;
}
