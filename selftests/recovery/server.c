// SPDX-License-Identifier: GPL-2.0-only
/*
 * server SOCKET loop|threads [JOURNAL]: answers one line with one line, from an epoll loop or from
 * a thread for each client. With an argument of 0, most requests follow a null pointer.
 */
#include <assert.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "listener.h"

enum {
	STRIPES = 1024,
};

struct client {
	int fd, input; /* a thread reads its client by a duplicate, as one that uses stdio does */
	char request[128];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static sem_t semaphore, chores;
static FILE *ledger;
static int journal = -1, replica = -1;
static long total, chore, *mapped_total;
static volatile int patience = -1;

KEPT static void get(struct client *client, long key)
{
	dprintf(client->fd, "value %ld\n", *find(key));
}

/* Even its success has no reply. */
KEPT static void touch(struct client *client, long key)
{
	++*find(key);
	served++;
}

KEPT static void add(struct client *client, long key)
{
	total++;
	total += *find(key);
	if (journal >= 0)
		dprintf(journal, "total %ld\n", total);
	if (replica >= 0)
		dprintf(replica, "total %ld\n", total);
	dprintf(client->fd, "value %ld\n", total);
}

/* What it writes stays in the stream's buffer, and makes no system call. */
KEPT static void note(struct client *client, long key)
{
	total++;
	total += *find(key);
	fprintf(ledger, "total %ld\n", total);
	dprintf(client->fd, "value %ld\n", total);
}

/* It makes no system call either. */
KEPT static void stamp(struct client *client, long key)
{
	total++;
	total += *find(key);
	*mapped_total = total;
	dprintf(client->fd, "value %ld\n", total);
}

KEPT static long *reserve(long key)
{
	static long entry;

	return *find(key) ? &entry : NULL;
}

/* A probe's zero turns it back, before it has written anything. */
KEPT static void commit(struct client *client, long key)
{
	long *entry;

	total++;
	entry = reserve(key);
	if (!entry) {
		total--;
		fputs("there is no room in the journal\n", stderr);
		dprintf(client->fd, "error\n");
		return;
	}
	*entry = total;
	dprintf(journal, "begin\n");
	dprintf(journal, "key %ld\n", key);
	dprintf(journal, "total %ld\n", total);
	dprintf(journal, "end\n");
	dprintf(client->fd, "value %ld\n", total);
}

KEPT static int total_up(long key)
{
	if (key > 1000)
		return -1;
	total += *find(key);
	return 0;
}

static void *do_chores(void *unused)
{
	while (!sem_wait(&chores)) {
		if (total_up(chore) < 0)
			fputs("the chore failed\n", stderr);
		else
			served++, puts("done"), fflush(stdout);
	}
	return NULL;
}

/* The work is done in the background, once the client has had its answer. */
KEPT static void queue(struct client *client, long key)
{
	static pthread_t worker;

	dprintf(client->fd, "value queued\n");
	chore = key;
	if (!worker)
		pthread_create(&worker, NULL, do_chores, NULL);
	sem_post(&chores);
}

KEPT static long checked(long key)
{
	assert(key);
	return key;
}

/* The assertion fails more than once, so that a probe must pass over it each time. */
KEPT static void insist(struct client *client, long key)
{
	dprintf(client->fd, "value %ld\n", checked(key) + checked(key) + checked(key));
}

KEPT static long *make_reply(long key)
{
	static __thread long reply[2];

	assert(key);
	reply[0] = *find(key);
	return reply;
}

/* A probe's 0 or 1 is no pointer, so the request ends only if the probe is lent an object. */
KEPT static void build(struct client *client, long key)
{
	long *reply = make_reply(key);

	reply[1] = key;
	dprintf(client->fd, "value %ld\n", reply[0]);
}

KEPT static void follow(struct client *client, long key)
{
	replica = client->fd;
	dprintf(client->fd, "value following\n");
}

/* As a portable server does, it wakes its own loop through a connection to itself. */
static int alarm_clock;

static void connect_to_self(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	alarm_clock = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) ||
	    connect(alarm_clock, (struct sockaddr *)&address, sizeof(address)) ||
	    accept(listener, NULL, NULL) < 0)
		exit(1);
}

KEPT static void wake(struct client *client, long key)
{
	if (!alarm_clock)
		connect_to_self();
	get(client, key);
	served += write(alarm_clock, "", 1);
}

/* The loop does not sleep while work is unfinished. */
KEPT static void hurry(struct client *client, long key)
{
	patience = 0;
	dprintf(client->fd, "value %ld\n", *find(key));
	patience = -1;
}

/* It tells a monitor of each request, if one is there. */
KEPT static void notify(struct client *client, long key)
{
	struct sockaddr_un address = { AF_UNIX, "monitor" };
	int monitor = socket(AF_UNIX, SOCK_STREAM, 0);

	get(client, key);
	if (!connect(monitor, (struct sockaddr *)&address, sizeof(address)))
		dprintf(monitor, "key %ld\n", key);
	close(monitor);
}

KEPT static void visit(struct client *client, long key)
{
	get(client, key);
	dprintf(journal, "%s ", getenv("EPOCH") ? "1800000000.123" : "12:00:00");
	dprintf(journal, "visited %ld\n", key);
}

/* The answer would come from another server, in a later round of the loop. */
KEPT static void pass_on(const char *method, long key)
{
	struct sockaddr_un address = { AF_UNIX, "monitor" };
	long value = *find(key);
	int upstream = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (!connect(upstream, (struct sockaddr *)&address, sizeof(address)) && method)
		dprintf(upstream, "%s /%ld HTTP/1.1\r\n\r\n", method, value);
	served++;
}

KEPT static void fetch(struct client *client, long key)
{
	pass_on("GET", key);
}

KEPT static void post(struct client *client, long key)
{
	pass_on("POST", key);
}

KEPT static void call(struct client *client, long key)
{
	pass_on(NULL, key);
}

#define UNDER(name, take, give, lock)                          \
	KEPT static void name(struct client *client, long key) \
	{                                                      \
		long value;                                    \
                                                               \
		take(&(lock));                                 \
		value = *find(key);                            \
		give(&(lock));                                 \
		dprintf(client->fd, "value %ld\n", value);     \
	}

/* A read lock of the program's own making. */
static int readers;
#define enter(count) __atomic_add_fetch(count, 4, __ATOMIC_ACQUIRE)
#define leave(count) __atomic_sub_fetch(count, 4, __ATOMIC_RELEASE)

/* One of a table of locks, as a cache has for its items, to which no frame keeps a pointer. */
static pthread_mutex_t *stripes;
static int stripe = STRIPES / 2;

KEPT static void *stripe_of(const int *index)
{
	return &stripes[*index];
}

#define lock_stripe(index) pthread_mutex_lock(stripe_of(index))
#define unlock_stripe(index) pthread_mutex_unlock(stripe_of(index))

UNDER(under_stripe, lock_stripe, unlock_stripe, stripe)
UNDER(under_tally, enter, leave, readers)
UNDER(under_mutex, pthread_mutex_lock, pthread_mutex_unlock, mutex)
UNDER(under_read, pthread_rwlock_rdlock, pthread_rwlock_unlock, rwlock)
UNDER(under_write, pthread_rwlock_wrlock, pthread_rwlock_unlock, rwlock)
UNDER(under_spin, pthread_spin_lock, pthread_spin_unlock, spinlock)
UNDER(under_semaphore, sem_wait, sem_post, semaphore)

static const struct {
	const char *name;
	void (*run)(struct client *client, long key);
} requests[] = {
	{ "get", get },		  { "touch", touch },	    { "add", add },
	{ "follow", follow },	  { "mutex", under_mutex }, { "read", under_read },
	{ "write", under_write }, { "spin", under_spin },   { "semaphore", under_semaphore },
	{ "note", note },	  { "tally", under_tally }, { "queue", queue },
	{ "insist", insist },	  { "build", build },	    { "wake", wake },
	{ "notify", notify },	  { "hurry", hurry },	    { "stripe", under_stripe },
	{ "commit", commit },	  { "stamp", stamp },	    { "visit", visit },
	{ "fetch", fetch },	  { "post", post },	    { "call", call },
};

KEPT static void dispatch(struct client *client, char *line)
{
	const char *name = strsep(&line, " ");

	for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
		if (!strcmp(name, requests[i].name)) {
			requests[i].run(client, line ? strtol(line, NULL, 10) : 0);
			break;
		}
	}
	served++;
}

/* Returns 0 once the client has gone. */
KEPT static int serve(struct client *client)
{
	ssize_t size = read(client->input, client->request, sizeof(client->request) - 1);
	char *rest = client->request;

	if (size <= 0) {
		close(client->fd);
		close(client->input);
		free(client);
		return 0;
	}
	rest[size] = '\0';
	while (rest && *rest)
		dispatch(client, strsep(&rest, "\n"));
	return 1;
}

static void *serve_all(void *data)
{
	struct client *client = data;

	client->input = dup(client->fd);
	while (serve(client))
		continue;
	return NULL;
}

static struct client *admit(int listener)
{
	struct client *client = calloc(1, sizeof(*client));

	client->fd = client->input = accept(listener, NULL, NULL);
	return client;
}

static void loop(int listener)
{
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &event);
	for (int ready; (ready = epoll_wait(epoll, &event, 1, patience)) >= 0;) {
		struct client *client = event.data.ptr;

		if (!ready)
			continue;
		if (client) {
			serve(client);
			continue;
		}
		event.data.ptr = client = admit(listener);
		epoll_ctl(epoll, EPOLL_CTL_ADD, client->fd, &event);
	}
}

int main(int argc, char **argv)
{
	int listener = listen_at(argv[1]);
	pthread_t thread;

	if (argc > 3)
		journal = open(argv[3], O_RDWR | O_CREAT | O_APPEND, 0600);
	if (!ftruncate(journal, sizeof(total)))
		mapped_total =
			mmap(NULL, sizeof(total), PROT_WRITE | PROT_READ, MAP_SHARED, journal, 0);
	ledger = journal < 0 ? NULL : fdopen(journal, "a");
	sem_init(&semaphore, 0, 1);
	sem_init(&chores, 0, 0);
	pthread_spin_init(&spinlock, 0);
	stripes = calloc(STRIPES, sizeof(*stripes));
	dprintf(STDOUT_FILENO, "ready\n");
	if (!strcmp(argv[2], "loop"))
		loop(listener);
	for (;;)
		pthread_create(&thread, NULL, serve_all, admit(listener));
}
