// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/places.h"
#include "base/text.h"
#include "daemon/daemon.h"
#include "daemon/intake.h"
#include "daemon/pool.h"
#include "daemon/scribe.h"
#include "policy/control.h"
#include "record/field.h"

enum {
	NUDGE_NS = 1000000
};

/*
 * A client can send descriptors unasked, and we close them by reading or by hanging up. The last
 * close of a socket or a terminal waits for as long as its owner chose, unless a signal comes.
 */
static timer_t nudger;

static void on_nudge(int signo)
{
}

static void nudge_every(long ns)
{
	timer_settime(nudger, 0, &(struct itimerspec){ { 0, ns }, { 0, ns } }, NULL);
}

static int nudger_make(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGALRM,
				  ._sigev_un._tid = gettid() };

	signal(SIGALRM, on_nudge);
	return timer_create(CLOCK_MONOTONIC, &event, &nudger);
}

static ssize_t receive(int client, char *request, size_t size)
{
	ssize_t got;

	nudge_every(NUDGE_NS);
	got = recv(client, request, size, MSG_DONTWAIT);
	nudge_every(0);
	return got;
}

static void hang_up(struct pollfd *slot)
{
	nudge_every(NUDGE_NS);
	close(slot->fd);
	nudge_every(0);
	slot->fd = -1;
}

int server_open(struct pollfd fds[SERVER_FDS])
{
	int folder = file_make_folder(PLACE(PLACE_RUNTIME), 0755), fd;
	struct sockaddr_un address;

	if (folder < 0)
		return folder;
	close(folder);
	if (control_address(&address))
		return -ENAMETOOLONG;
	/* We have the module, so no other daemon is behind it. */
	unlink(address.sun_path);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || bind(fd, &address, sizeof(address)) || chmod(address.sun_path, 0666) ||
	    listen(fd, SOMAXCONN) || nudger_make())
		return -errno;
	for (int i = 0; i < SERVER_FDS; i++)
		fds[i] = (struct pollfd){ .fd = i ? -1 : fd, .events = POLLIN };
	return 0;
}

void server_close(void)
{
	unlink(PLACE(PLACE_CONTROL));
}

/* As many as fit in a reply. */
static void add_budgets(json_object *status, uid_t asker)
{
	json_object *list = field_set(status, "budgets", json_object_new_array());
	struct budget *budget = &reprieved.budget;
	size_t size = 0;

	pthread_mutex_lock(&reprieved.lock);
	budget_expire(budget, clock_ms());
	for (unsigned int i = 0; i < budget->account_count; i++) {
		const struct account *account = &budget->accounts[i];
		json_object *item;

		if (asker && account->owner != asker)
			continue;
		size += 6 * (strlen(account->cgroup) + strlen(account->program)) + 128;
		if (size > CONTROL_MAX_REPLY * 3 / 4)
			break;
		item = array_add_object(list);
		field_set_text(item, "cgroup", account->cgroup);
		field_set_text(item, "program", account->program);
		field_set_number(item, "limit", account->limit);
		field_set_number(item, "left",
				 account->limit > account->count ? account->limit - account->count :
								   0);
		field_set_number(item, "period_ms", account->period_ms);
	}
	pthread_mutex_unlock(&reprieved.lock);
}

static json_object *make_status(uid_t asker)
{
	json_object *status = json_object_new_object();

	field_set_number(status, "pid", getpid());
	field_set_text(status, "version", VERSION);
	field_set_text(status, "counter",
		       counter_names[reprieved.has_counters ? COUNTER_PERF : COUNTER_STEPS]);
	field_set_number(status, "workers", pool_size());
	field_set_flag(status, "idle", !intake_pending() && scribe_is_idle());
	field_set_address(status, "rules_hash", rules_hash(&reprieved.rules));
	field_set_text(status, "error", reprieved.reload_error);
	add_budgets(status, asker);
	return status;
}

static void answer(int client)
{
	socklen_t size = sizeof(struct ucred);
	char request[16] = "";
	struct ucred peer;
	json_object *status;
	const char *text;

	if (receive(client, request, sizeof(request) - 1) <= 0 ||
	    getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return;
	if (!strcmp(request, CONTROL_RELOAD) && !peer.uid)
		daemon_reload();
	else if (!strcmp(request, CONTROL_SWITCHED) && !peer.uid)
		daemon_publish();
	else if (strcmp(request, CONTROL_STATUS))
		return;
	status = make_status(peer.uid);
	text = text_serialize(status, 0);
	send(client, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
	json_object_put(status);
}

void server_serve(struct pollfd fds[SERVER_FDS])
{
	static unsigned int accepted;
	struct pollfd *slot;
	int client;

	for (slot = fds + 1; slot < fds + SERVER_FDS; slot++) {
		if (slot->fd >= 0 && slot->revents) {
			answer(slot->fd);
			hang_up(slot);
		}
	}
	client = fds->revents ? accept4(fds->fd, NULL, NULL, SOCK_CLOEXEC) : -1;
	if (client < 0)
		return;
	/* Slots are used in turn, so a client that says nothing soon loses its own. */
	slot = &fds[1 + accepted++ % (SERVER_FDS - 1)];
	if (slot->fd >= 0)
		hang_up(slot);
	slot->fd = client;
}
