// SPDX-License-Identifier: GPL-2.0-only
#include "process/descriptors.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/timerfd.h>
#include <termios.h>
#include <unistd.h>

enum {
	MAX_OPEN = 64,
	FIRST_EPHEMERAL_PORT = 32768, /* by default; connect() picks from there on */
	MOVED_STREAMS = 16, /* where C shells keep them, followed by a copy of the first */
	MEMORY_MAJOR = 1, /* /dev/null, /dev/zero, /dev/urandom */
	RANDOM_MINOR = 8,
	URANDOM_MINOR = 9,
};

void descriptors_init(struct descriptors *all, struct incident *incident)
{
	*all = (struct descriptors){
		.incident = incident, .count = -1, .serves = -1, .standard = -1
	};
}

static void close_duplicates(struct descriptors *all)
{
	for (size_t i = 0; i < all->known.capacity; i++) {
		struct descriptor *descriptor = (struct descriptor *)all->known.entries[i].value;

		if (descriptor && descriptor->own >= 0) {
			close(descriptor->own);
			descriptor->own = -1;
		}
	}
	all->open_count = 0;
}

void descriptors_deinit(struct descriptors *all)
{
	close_duplicates(all);
	for (size_t i = 0; i < all->known.capacity; i++)
		if (all->known.entries[i].value)
			free(((struct descriptor *)all->known.entries[i].value)->watched);
	table_free_values(&all->known);
	table_deinit(&all->sockets);
	free(all->numbers);
	descriptors_init(all, all->incident);
}

int descriptor_own(struct descriptors *all, struct descriptor *descriptor)
{
	if (descriptor->own < 0) {
		if (all->open_count++ >= MAX_OPEN + all->known.count / 16)
			close_duplicates(all);
		descriptor->own = all->incident->ops->borrow(all->incident, descriptor->number);
	}
	return descriptor->own;
}

static bool matches(const char *name, const char *pattern)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* It is a hidden file, or readline's draft of one. */
static bool is_history_like(const char *path)
{
	return matches(lbasename(path), ".*hist?(ory)?(-*.tmp)");
}

static int socket_option(int own, int name)
{
	socklen_t size = sizeof(int);
	int value = 0;

	getsockopt(own, SOL_SOCKET, name, &value, &size);
	return value;
}

static enum descriptor_kind kind_of_socket(struct descriptor *descriptor)
{
	struct sockaddr_in6 address = { 0 };
	socklen_t size = sizeof(address), peer_size = sizeof(address);
	int own = descriptor->own;
	bool datagrams = socket_option(own, SO_TYPE) == SOCK_DGRAM;

	if (getsockname(own, (struct sockaddr *)&address, &size))
		return DESCRIPTOR_PEER;
	/* The port is at the same place in both families. */
	if (!datagrams && (address.sin6_family == AF_INET || address.sin6_family == AF_INET6))
		descriptor->port = ntohs(address.sin6_port);
	if (socket_option(own, SO_ACCEPTCONN))
		return DESCRIPTOR_LISTENER;
	if (address.sin6_family != AF_UNIX)
		return descriptor->port && descriptor->port < FIRST_EPHEMERAL_PORT ?
			       DESCRIPTOR_ACCEPTED :
			       DESCRIPTOR_PEER;
	if (size > sizeof(sa_family_t) && !datagrams)
		return DESCRIPTOR_ACCEPTED;
	if (!getpeername(own, (struct sockaddr *)&address, &peer_size) &&
	    peer_size <= sizeof(sa_family_t))
		return DESCRIPTOR_PAIR;
	return datagrams ? DESCRIPTOR_SYSLOG : DESCRIPTOR_PEER;
}

static enum descriptor_kind kind_by_name(struct descriptor *descriptor)
{
	char link[32], name[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor->own);
	if (readlink(link, name, sizeof(name) - 1) < 0)
		*name = '\0';
	/* Whether an anonymous inode claims to be a regular file depends on the kernel. */
	if (matches(name, "anon_inode:*")) {
		if (matches(name, "*eventfd*"))
			return DESCRIPTOR_EVENT;
		if (matches(name, "*timerfd*"))
			return DESCRIPTOR_TIMER;
		return matches(name, "*eventpoll*") ? DESCRIPTOR_EPOLL : DESCRIPTOR_OTHER;
	}
	descriptor->offset = lseek(descriptor->own, 0, SEEK_CUR);
	descriptor->log = descriptor->flags & O_APPEND && matches(name, "@(*.log|*/log?(s)/*)");
	descriptor->log_like = matches(name, LOG_LIKE);
	descriptor->history_like = is_history_like(name);
	descriptor->transient =
		matches(name, "@(*.pid|*[-.]lock|*/LOCK|*/lock.*([!/])|*[-.]shm|/dev/shm/*)");
	descriptor->draft = (descriptor->flags & (O_ACCMODE | O_APPEND)) == O_WRONLY &&
			    descriptor->offset == descriptor->stat.st_size;
	descriptor->transcript = descriptor->draft && matches(name, "*.log");
	return DESCRIPTOR_FILE;
}

static enum descriptor_kind kind_of(struct descriptor *descriptor)
{
	switch (descriptor->stat.st_mode & S_IFMT) {
	case S_IFDIR:
		return DESCRIPTOR_FOLDER;
	case S_IFIFO:
		return DESCRIPTOR_PIPE;
	case S_IFSOCK:
		return kind_of_socket(descriptor);
	case S_IFCHR:
		descriptor->random =
			descriptor->stat.st_rdev == makedev(MEMORY_MAJOR, RANDOM_MINOR) ||
			descriptor->stat.st_rdev == makedev(MEMORY_MAJOR, URANDOM_MINOR);
		if (major(descriptor->stat.st_rdev) == MEMORY_MAJOR)
			return DESCRIPTOR_NULL;
		return isatty(descriptor->own) ? DESCRIPTOR_TERMINAL : DESCRIPTOR_OTHER;
	}
	return kind_by_name(descriptor);
}

/* A server that uses stdio reads a client by one number, and answers it by a duplicate. */
static int alias_of(struct descriptors *all, const struct descriptor *socket)
{
	uint64_t *first = table_slot(&all->sockets, socket->stat.st_ino);

	*first = *first ?: (uint64_t)socket->number + 1;
	return *first - 1;
}

static struct descriptor *describe(struct descriptors *all, int number)
{
	struct descriptor found = { .number = number, .own = -1 };
	struct descriptor *descriptor = (struct descriptor *)table_get(&all->known, number);

	if (descriptor || number < 0 || (all->limit && number >= all->limit) ||
	    descriptor_own(all, &found) < 0)
		return descriptor;
	fstat(found.own, &found.stat);
	found.flags = fcntl(found.own, F_GETFL);
	found.kind = kind_of(&found);
	found.alias = S_ISSOCK(found.stat.st_mode) ? alias_of(all, &found) : number;
	descriptor = xmemdup(&found, sizeof(found), sizeof(found));
	*table_slot(&all->known, number) = (uint64_t)descriptor;
	return descriptor;
}

static void list(struct descriptors *all)
{
	if (all->count >= 0)
		return;
	all->count = all->incident->ops->descriptors(all->incident, &all->numbers);
	for (int i = 0; i < all->count; i++)
		if (all->numbers[i] >= all->limit)
			all->limit = all->numbers[i] + 1;
}

int descriptors_limit(struct descriptors *all)
{
	list(all);
	return all->limit;
}

static struct descriptor *describe_next(struct descriptors *all, int *cursor)
{
	struct descriptor *descriptor = NULL;

	list(all);
	while (!descriptor && *cursor < all->count)
		descriptor = describe(all, all->numbers[(*cursor)++]);
	return descriptor;
}

/* A connection on a high port was accepted if the task listens on that port. */
static struct descriptor *settle(struct descriptors *all, struct descriptor *descriptor)
{
	const struct descriptor *other;

	if (!descriptor || descriptor->kind != DESCRIPTOR_PEER || !descriptor->port)
		return descriptor;
	for (int i = 0; descriptor->kind == DESCRIPTOR_PEER && i < DESCRIPTORS_SURVEYED &&
			(other = describe_next(all, &i));)
		if (other->kind == DESCRIPTOR_LISTENER && other->port == descriptor->port)
			descriptor->kind = DESCRIPTOR_ACCEPTED;
	descriptor->port = 0;
	return descriptor;
}

struct descriptor *descriptors_get(struct descriptors *all, int number)
{
	return settle(all, describe(all, number));
}

struct descriptor *descriptors_next(struct descriptors *all, int *cursor)
{
	return settle(all, describe_next(all, cursor));
}

bool descriptors_take_keys(struct descriptors *all)
{
	struct descriptor *input = describe(all, STDIN_FILENO);
	struct termios modes;

	return input && input->kind == DESCRIPTOR_TERMINAL &&
	       !tcgetattr(descriptor_own(all, input), &modes) && !(modes.c_lflag & ICANON);
}

bool descriptors_have(struct descriptors *all, enum descriptor_kind kind)
{
	const struct descriptor *each;

	for (int i = 0; i < DESCRIPTORS_SURVEYED && (each = descriptors_next(all, &i));)
		if (each->number > STDERR_FILENO && each->kind == kind)
			return true;
	return false;
}

/* An editor may listen for a remote control that nobody is using. */
static bool serves(struct descriptors *all)
{
	if (descriptors_have(all, DESCRIPTOR_ACCEPTED))
		return true;
	return descriptors_have(all, DESCRIPTOR_LISTENER) &&
	       (all->count > DESCRIPTORS_SURVEYED || !descriptors_take_keys(all));
}

bool descriptors_serve(struct descriptors *all)
{
	if (all->serves < 0)
		all->serves = serves(all);
	return all->serves;
}

static bool has_moved_streams(struct descriptors *all)
{
	const struct descriptor *input = describe(all, MOVED_STREAMS);
	const struct descriptor *copy = input ? describe(all, MOVED_STREAMS + 3) : NULL;

	return copy && descriptor_same(input, copy) && !describe(all, MOVED_STREAMS - 2) &&
	       describe(all, MOVED_STREAMS + STDOUT_FILENO) &&
	       describe(all, MOVED_STREAMS + STDERR_FILENO) && !descriptors_serve(all);
}

int descriptors_standard(struct descriptors *all, int fd)
{
	if (all->standard < 0)
		all->standard = has_moved_streams(all) ? MOVED_STREAMS : 0;
	return all->standard + fd;
}

/* What a server calls its history is data. */
bool descriptors_is_history(struct descriptors *all, const char *path)
{
	return is_history_like(path) && !descriptors_serve(all);
}

bool descriptor_is_history(struct descriptors *all, const struct descriptor *file)
{
	return file->history_like && !descriptors_serve(all);
}

/* A copy of standard error is a log. */
static bool holds_data(struct descriptors *all, const struct descriptor *file)
{
	const struct descriptor *errors = describe(all, descriptors_standard(all, STDERR_FILENO));

	return !(errors && descriptor_same(errors, file)) && !file->log && !file->transient &&
	       file->stat.st_nlink && (file->flags & O_ACCMODE) != O_RDONLY &&
	       file->number != descriptors_standard(all, STDOUT_FILENO) &&
	       !descriptor_is_history(all, file);
}

/* With an @inode of 0, any will do. */
static bool has_data_file(struct descriptors *all, ino_t inode)
{
	struct descriptor *each;

	for (int i = 0; i < DESCRIPTORS_SURVEYED && (each = describe_next(all, &i));)
		if (each->number > STDERR_FILENO && each->kind == DESCRIPTOR_FILE &&
		    (!inode || each->stat.st_ino == inode) && holds_data(all, each))
			return true;
	return false;
}

bool descriptors_persist(struct descriptors *all)
{
	return has_data_file(all, 0) || all->count > DESCRIPTORS_SURVEYED;
}

/* On overlayfs and btrfs, a mapping and a descriptor of one file name different devices. */
bool descriptors_map_data(struct descriptors *all, const struct mapping *mapping)
{
	return mapping->flags & MAPPING_SHARED && mapping->inode &&
	       has_data_file(all, mapping->inode);
}

/* socketpair() makes its two inodes one after the other, and nothing else tells a socket's peer. */
static bool is_other_end(const struct descriptor *other, const struct descriptor *end)
{
	ino_t a = other->stat.st_ino, b = end->stat.st_ino;

	if (other->kind != end->kind || other->stat.st_dev != end->stat.st_dev)
		return false;
	if (end->kind == DESCRIPTOR_PAIR)
		return a + 1 == b || b + 1 == a;
	return a == b && (other->flags & O_ACCMODE) != (end->flags & O_ACCMODE);
}

/* The near address of a connection and then the far one, or with @reversed the other way round. */
static bool read_addresses(struct descriptors *all, struct descriptor *end, bool reversed,
			   struct sockaddr_in6 addresses[2])
{
	socklen_t sizes[] = { sizeof(*addresses), sizeof(*addresses) };
	int own = descriptor_own(all, end);

	memset(addresses, 0, 2 * sizeof(*addresses));
	return !getsockname(own, (struct sockaddr *)&addresses[reversed], &sizes[0]) &&
	       !getpeername(own, (struct sockaddr *)&addresses[!reversed], &sizes[1]) &&
	       addresses->sin6_family != AF_UNIX;
}

/* A portable server wakes its own loop through a connection to itself. */
static struct descriptor *find_accepted_end(struct descriptors *all, struct descriptor *end)
{
	struct sockaddr_in6 ours[2], theirs[2];
	struct descriptor *each;

	if (!read_addresses(all, end, false, ours))
		return NULL;
	for (int i = 0; i < DESCRIPTORS_SURVEYED && (each = descriptors_next(all, &i));)
		if (each->kind == DESCRIPTOR_ACCEPTED && read_addresses(all, each, true, theirs) &&
		    !memcmp(ours, theirs, sizeof(ours)))
			return each;
	return NULL;
}

struct descriptor *descriptors_other_end(struct descriptors *all, struct descriptor *end)
{
	struct descriptor *each;

	if (end->kind == DESCRIPTOR_PEER)
		return find_accepted_end(all, end);
	/* The two ends are nearly always neighbours, and a server may have thousands of others. */
	for (int number = end->number - 1; number <= end->number + 1; number += 2)
		if ((each = describe(all, number)) && is_other_end(each, end))
			return each;
	for (int i = 0; i < DESCRIPTORS_SURVEYED && (each = describe_next(all, &i));)
		if (is_other_end(each, end))
			return each;
	return NULL;
}

static FILE *open_info(struct descriptors *all, struct descriptor *descriptor)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", descriptor_own(all, descriptor));
	return fopen(path, "re");
}

/* A duplicate shares the locks of flock(). Those of fcntl() are the task's, and conflict with ours. */
bool descriptor_is_locked(struct descriptors *all, struct descriptor *descriptor)
{
	struct flock range = { .l_type = F_WRLCK };
	FILE *info = open_info(all, descriptor);
	bool locked = !fcntl(descriptor->own, F_OFD_GETLK, &range) && range.l_type != F_UNLCK;
	char line[160];

	while (info && !locked && fgets(line, sizeof(line), info))
		locked = !strncmp(line, "lock:", strlen("lock:"));
	if (info)
		fclose(info);
	return locked;
}

bool descriptor_is_armed(struct descriptors *all, struct descriptor *timer)
{
	struct itimerspec left;

	return !timerfd_gettime(descriptor_own(all, timer), &left) &&
	       (left.it_value.tv_sec || left.it_value.tv_nsec);
}

bool descriptors_lock(struct descriptors *all)
{
	struct descriptor *each;

	for (int i = 0; i < DESCRIPTORS_SURVEYED && (each = describe_next(all, &i));)
		if (each->number > STDERR_FILENO && each->kind == DESCRIPTOR_FILE &&
		    descriptor_is_locked(all, each))
			return true;
	return false;
}

static void read_watched(struct descriptors *all, struct descriptor *epoll)
{
	struct epoll_entry entry;
	size_t room = 16;
	char line[160];
	FILE *info;

	epoll->watched = xmalloc(room * sizeof(entry));
	info = open_info(all, epoll);
	while (info && fgets(line, sizeof(line), info)) {
		if (sscanf(line, "tfd: %d events: %" SCNx32 " data: %" SCNx64, &entry.fd,
			   &entry.events, &entry.data) != 3)
			continue;
		if (epoll->watched_count == room)
			epoll->watched = xrealloc(epoll->watched, (room *= 2) * sizeof(entry));
		epoll->watched[epoll->watched_count++] = entry;
	}
	if (info)
		fclose(info);
}

size_t descriptors_epoll(struct descriptors *all, struct descriptor *epoll,
			 const struct epoll_entry **entries)
{
	if (!epoll->watched)
		read_watched(all, epoll);
	*entries = epoll->watched;
	return epoll->watched_count;
}
