// SPDX-License-Identifier: GPL-2.0-only
#include "ranking/scene.h"

#include <sys/param.h>
#include <sys/syscall.h>

static const struct outcome nothing;

void scene_add(struct scene *scene, const struct outcome *outcome, enum probe probe)
{
	if (scene->trial_count == SCENE_MAX_TRIALS)
		return;
	scene->probes[scene->trial_count] = probe;
	scene->trials[scene->trial_count++] = outcome;
}

/* Sizes are compared and not bytes, which may hold the time. */
static bool differs_at(const struct outcome *outcome, const struct outcome *idle, int fd)
{
	static const struct peer silent;
	const struct peer *a = outcome_peer(outcome, fd) ?: &silent;
	const struct peer *b = outcome_peer(idle, fd) ?: &silent;

	return a->size > b->size || (outcome->ending == ENDING_WAITS && a->size != b->size) ||
	       (a->closed && !b->closed) || (a->talks > b->talks && !a->accepted);
}

static void note_peer(struct audience *audience, const struct peer *peer)
{
	if ((!peer->accepted && !peer->passed) ||
	    (audience->client != NO_CLIENT && audience->client != peer->fd)) {
		audience->others = true;
		return;
	}
	audience->client = peer->fd;
	audience->passed = peer->passed;
}

static bool stores_more(const struct outcome *outcome, const struct outcome *idle)
{
	return outcome->stored > idle->stored || outcome->makes_files > idle->makes_files;
}

/* A program that is on its way out saves what it can, and writes to everybody. */
static bool is_dying(const struct scene *scene, unsigned int index)
{
	const struct outcome *outcome = scene->trials[index];

	if (outcome->ending == ENDING_WAITS || outcome->ending == ENDING_EXITS)
		return outcome->ending == ENDING_EXITS;
	/* A crash report may start a debugger. */
	if ((outcome->told || outcome->raised) &&
	    (outcome->ending == ENDING_FAULTS ||
	     (outcome->ending == ENDING_UNMODELLED && !outcome->left_patch)))
		return true;
	return scene->waiting && outcome->rest > scene->waiting->rest &&
	       scene->probes[index] != PROBE_WHOLE;
}

/* A crash would leave such a file just as short, and no memory depends on it. */
static bool only_exports(const struct outcome *outcome)
{
	return outcome->stored == outcome->exported && !outcome->makes_files;
}

bool only_relays(const struct outcome *outcome)
{
	bool fetches = false;

	for (unsigned int i = 0; i < outcome->peer_count; i++) {
		if (outcome->peers[i].fetches < outcome->peers[i].talks)
			return false;
		fetches |= outcome->peers[i].fetches;
	}
	return fetches && outcome_waits(outcome) &&
	       (outcome->sockets || outcome->watches_by == SYS_epoll_pwait ||
		outcome->watches_by == SYS_epoll_pwait2);
}

/* Replies that were queued before the fault go out in every trial. What varies is the operation's. */
static void note_trial(struct audience *audience, const struct outcome *outcome,
		       const struct outcome *idle)
{
	audience->others |= outcome->crowded;
	if (only_relays(outcome))
		return;
	for (unsigned int i = 0; i < outcome->peer_count; i++)
		if (differs_at(outcome, idle, outcome->peers[i].fd))
			note_peer(audience, &outcome->peers[i]);
}

/* A replica may be sent a change only with the next tick. Anybody may be sent a heartbeat. */
static bool tells_others_later(const struct scene *scene, int client)
{
	for (unsigned int i = 0; i < scene->trial_count && scene->idle; i++) {
		const struct outcome *later = scene->trials[i]->later;

		for (unsigned int j = 0; later && scene->probes[i] && j < later->peer_count; j++) {
			const struct peer *peer = &later->peers[j];
			const struct peer *usual =
				outcome_peer(scene->idle->later ?: &nothing, peer->fd);

			if (peer->fd != client && peer->size > (usual ? usual->size : 0))
				return true;
		}
	}
	return false;
}

static uint64_t sent_by(const struct outcome *outcome)
{
	uint64_t sent = 0;

	for (unsigned int i = 0; i < outcome->peer_count; i++)
		sent += outcome->peers[i].size;
	return sent;
}

/* Where the operation cannot be left out whole, the trial that sends least stands in for that. */
static const struct outcome *quietest(const struct scene *scene)
{
	const struct outcome *least = NULL;
	bool varies = false;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct outcome *outcome = scene->trials[i];

		if (outcome->ending != ENDING_WAITS || outcome->stored)
			continue;
		varies |= least && sent_by(outcome) != sent_by(least);
		if (!least || sent_by(outcome) < sent_by(least))
			least = outcome;
	}
	return varies ? least : &nothing;
}

struct audience scene_audience(const struct scene *scene)
{
	const struct outcome *idle = scene->idle ?: quietest(scene);
	struct audience audience = { NO_CLIENT };
	int asker;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		if (is_dying(scene, i))
			continue;
		note_trial(&audience, scene->trials[i], idle);
		/* Where no file of data is open, what an error's handler saves is about the error. */
		audience.stores |= stores_more(scene->trials[i], idle) &&
				   (!scene->trials[i]->raised || scene->persists || scene->serves);
		audience.probe_stores |= scene->probes[i] && stores_more(scene->trials[i], idle) &&
					 !only_exports(scene->trials[i]);
		if (!scene_finishes(scene, i))
			continue;
		audience.finished = true;
		audience.known |=
			!scene_is_request(scene, scene->trials[i]) || sent_by(scene->trials[i]);
	}
	/* A thread that serves one connection goes back to it. */
	asker = scene->idle && scene->idle->waits_on >= 0 ? scene->idle->waits_on :
							    scene->traced_client;
	if (audience.client == NO_CLIENT)
		audience.client = asker;
	audience.others |= asker != NO_CLIENT && asker != audience.client && !audience.passed;
	audience.others |= tells_others_later(scene, audience.client);
	return audience;
}

uint64_t scene_longest_reply(const struct scene *scene, int client)
{
	uint64_t longest = 0;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		const struct peer *peer = outcome_peer(scene->trials[i], client);

		if (scene->probes[i] && peer && peer->size > longest)
			longest = peer->size;
	}
	return longest;
}

uint64_t scene_kept_locks(const struct scene *scene)
{
	const struct outcome *unharmed = scene->unharmed;

	return outcome_waits(unharmed) ? unharmed->held & scene->locks & ~scene->call_locks : 0;
}

uint64_t scene_released_locks(const struct scene *scene)
{
	return scene->unharmed ? ~scene->unharmed->held & scene->locks : 0;
}

uint64_t scene_cleared_tallies(const struct scene *scene)
{
	return scene->unharmed ? scene->unharmed->lifted & scene->tallies : 0;
}

const struct outcome *scene_lifter(const struct scene *scene, unsigned int anchor)
{
	/* Frames that are made again for each round look as if they had stayed. */
	unsigned int rest = scene->waiting ? MAX(scene->waiting->rest, 1) : 0;

	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->ending == ENDING_WAITS && scene->trials[i]->rest >= rest &&
		    scene->trials[i]->lifted >> anchor & 1)
			return scene->trials[i];
	return NULL;
}

bool scene_exports(const struct scene *scene)
{
	for (unsigned int i = 0; i < scene->trial_count; i++)
		if (scene->trials[i]->exported)
			return true;
	return false;
}

bool scene_is_batch(const struct scene *scene)
{
	bool filters = false;

	for (unsigned int i = 0; i < scene->trial_count; i++) {
		if (scene->trials[i]->converses)
			return false;
		filters |= scene->trials[i]->reads_input;
	}
	return !scene->serves && !scene->takes_keys && (!scene->loop || filters);
}

bool scene_is_request(const struct scene *scene, const struct outcome *outcome)
{
	return scene->serves && !outcome->reads_input;
}
