/* SPDX-License-Identifier: GPL-2.0-only */
/* What the frozen task's descriptors are. Each is looked at when first asked for. */
#ifndef PROCESS_DESCRIPTORS_H
#define PROCESS_DESCRIPTORS_H

#include <sys/stat.h>

#include "binary/table.h"
#include "process/incident.h"

#define LOG_LIKE "*@([Ll]og|LOG|.out|.err)*"

enum {
	/* Listeners, pipes and data files are opened before the thousands of clients come. */
	DESCRIPTORS_SURVEYED = 256
};

enum descriptor_kind {
	DESCRIPTOR_OTHER, /* a signalfd, a device: nothing comes from it in a trial */
	DESCRIPTOR_TIMER,
	DESCRIPTOR_FILE,
	DESCRIPTOR_FOLDER,
	DESCRIPTOR_NULL,
	DESCRIPTOR_TERMINAL,
	DESCRIPTOR_PIPE,
	DESCRIPTOR_EVENT,
	DESCRIPTOR_EPOLL,
	/* The rest are sockets. */
	DESCRIPTOR_LISTENER,
	DESCRIPTOR_ACCEPTED,
	DESCRIPTOR_PAIR, /* a local one with no name at either end */
	DESCRIPTOR_SYSLOG, /* a local one for datagrams */
	DESCRIPTOR_PEER,
};

static inline bool descriptor_is_socket(enum descriptor_kind kind)
{
	return kind >= DESCRIPTOR_LISTENER;
}

struct epoll_entry {
	int fd;
	uint32_t events;
	uint64_t data;
};

struct descriptor {
	int number;
	int alias; /* one number for all those that lead to the same socket */
	int own; /* our duplicate, or -1 once it has been closed; see descriptor_own() */
	enum descriptor_kind kind;
	int flags;
	off_t offset;
	struct stat stat;
	unsigned int port; /* the local one of a TCP socket */
	bool log; /* a file that is only appended to, with the name of a log */
	bool log_like; /* one whose name may be a log's */
	bool random; /* a device that gives random bytes */
	bool history_like; /* or a history's */
	bool transient; /* shared memory or a mark of the process, which outlive nothing */
	bool draft; /* one that is being written from its start to its end, and never read */
	bool transcript; /* a draft with the name of a log */
	struct epoll_entry *watched; /* once descriptors_epoll() has read them */
	size_t watched_count;
};

struct descriptors {
	struct incident *incident;
	struct table known;
	struct table sockets; /* by inode: one more than the alias */
	int *numbers, count, limit; /* once they have been listed */
	int serves, standard; /* negative until they are known */
	unsigned int open_count;
};

void descriptors_init(struct descriptors *all, struct incident *incident);
void descriptors_deinit(struct descriptors *all);

/* NULL if the task has no such descriptor. */
struct descriptor *descriptors_get(struct descriptors *all, int number);
/* Steps through them all, from *@cursor of 0. */
struct descriptor *descriptors_next(struct descriptors *all, int *cursor);
/* One more than the highest number. */
int descriptors_limit(struct descriptors *all);
/* A duplicate to ask the kernel about. It is valid until the next call. */
int descriptor_own(struct descriptors *all, struct descriptor *descriptor);

static inline bool descriptor_same(const struct descriptor *a, const struct descriptor *b)
{
	return a->stat.st_dev == b->stat.st_dev && a->stat.st_ino == b->stat.st_ino;
}

/* The number under which it keeps the standard stream @fd between its commands. */
int descriptors_standard(struct descriptors *all, int fd);
/* Whether @path is where a session keeps the lines that were typed. */
bool descriptors_is_history(struct descriptors *all, const char *path);
bool descriptor_is_history(struct descriptors *all, const struct descriptor *file);
/* Whether it holds a lock on its file, or some process has a record lock there. */
bool descriptor_is_locked(struct descriptors *all, struct descriptor *descriptor);
bool descriptor_is_armed(struct descriptors *all, struct descriptor *timer);
/* Whether it has one of that kind, besides its standard streams. */
bool descriptors_have(struct descriptors *all, enum descriptor_kind kind);
/* Whether its standard input is a terminal that gives each key at once. */
bool descriptors_take_keys(struct descriptors *all);
/* Whether the task has clients, or waits for some and not for a terminal's keys. */
bool descriptors_serve(struct descriptors *all);
/* Whether it has a file of data open for writing, or may have. */
bool descriptors_persist(struct descriptors *all);
/* Whether a store into @mapping changes such a file. */
bool descriptors_map_data(struct descriptors *all, const struct mapping *mapping);
/* Whether descriptor_is_locked() holds for any of its files. */
bool descriptors_lock(struct descriptors *all);
/* The other end of a pipe, a pair or a connection that it made, if it has that too; or NULL. */
struct descriptor *descriptors_other_end(struct descriptors *all, struct descriptor *end);
/* Sets *@entries to what an epoll descriptor watches. Returns their count. */
size_t descriptors_epoll(struct descriptors *all, struct descriptor *epoll,
			 const struct epoll_entry **entries);

#endif
