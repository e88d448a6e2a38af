/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc tells of a task. Any thread's id names a folder there, and it outlives the leader. */
#ifndef BACKEND_PTRACE_PROC_H
#define BACKEND_PTRACE_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "process/incident.h"

enum {
	PROC_PATH_MAX = 96
};

struct proc_status {
	char name[64];
	char state;
	pid_t pid, parent, tracer;
	pid_t own_pid, own_tid; /* in the task's pid namespace */
	bool nested; /* which is not ours */
	uid_t uid, euid;
	gid_t gid;
	unsigned int threads, seccomp_filters;
	bool no_new_privs;
	uint64_t ignored, caught; /* see signal_bit() */
	uint64_t anonymous, page_tables; /* resident bytes */
};

static inline uint64_t signal_bit(int signo)
{
	return 1ULL << (signo - 1);
}

char *proc_path(char out[PROC_PATH_MAX], pid_t tid, const char *name);

/* The same, into a buffer that lasts to the end of the enclosing block. */
#define PROC(tid, name) proc_path((char[PROC_PATH_MAX]){ 0 }, tid, name)

/* Returns the whole of a file that tells no size, as a string to be freed, or NULL. */
char *proc_text(const char *path);

/* Those that return an int give a negative errno on failure. */
int proc_status(pid_t tid, struct proc_status *status);
/* Whether @tid has a handler for @signo. This is cheap when one thread is asked again and again. */
bool proc_catches(pid_t tid, int signo);

/* Whether @tid is a thread that the kernel runs for io_uring, and that runs none of the program. */
bool proc_is_io_worker(pid_t tid);

/* It looks only among the first descriptors. */
bool proc_has_userfaultfd(pid_t tid);
/* Sets *@list to the entries of "task" or "fd", to be freed. Returns their count. */
int proc_numbers(pid_t tid, const char *folder, int **list);
/* Sets *@list to the mappings in address order, to be freed. Returns their count. */
int proc_mappings(pid_t tid, struct mapping **list);
/* The value of the auxiliary vector's entry @type, or 0. */
uint64_t proc_auxv(pid_t tid, unsigned long type);
/* The size of the address space in pages, or 0. */
uint64_t proc_size(pid_t tid);

#endif
