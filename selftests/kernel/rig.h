/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A test plays the daemon and the worker, and forks the victim. So it knows the address of
 * everything in the victim. These helpers end the test if they fail.
 */
#ifndef SELFTESTS_KERNEL_RIG_H
#define SELFTESTS_KERNEL_RIG_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch.h"
#include "backend/module/module.h"
#include "backend/module/worker.h"
#include "base/terms.h"
#include "process/tracee.h"

#define PAGE ((size_t)ARCH_PAGE)
#define MIB ((size_t)1 << 20)
#define BAD_ADDRESS ((void *)16)
/* The device has one while it is open, and so has each incident. */
#define MODULE_REFERENCES "/sys/module/reprieve/refcnt"
#define SIGNAL_BIT(signo) (1ULL << ((signo)-1))
#define MUST(condition) \
	((condition) ? (void)0 : err(99, "%s:%d: %s", __FILE__, __LINE__, #condition))
/* Waits for something that another process is sure to do. */
#define UNTIL(condition)     \
	while (!(condition)) \
	usleep(1000)

enum {
	NOBODY = 65534,
	ANSWER = 42, /* what a victim's faulting function returns when it is resumed */
	PATIENCE_MS = 200000,
};

/* Shared by a test and its victims, and cleared when one starts. */
struct board {
	volatile long ready, go, count, values[8];
};

struct frozen {
	int fd;
	struct module_task task;
	struct incident *in;
};

extern struct module *rig;
extern struct board *board;

static inline void board_count(void)
{
	__atomic_fetch_add(&board->count, 1, __ATOMIC_SEQ_CST);
}

void rig_init(void);
/* Opens the module, and watches the whole system. */
void rig_arm(void);
/* Waits for the next incident. */
void rig_await(struct frozen *frozen);
/* Returns the descriptor of its incident, and declines any that come before. */
int rig_incident_of(pid_t pid);
/* Starts a victim and waits for its incident. */
pid_t rig_freeze(int (*victim)(void), struct frozen *frozen);
/* A patch that changes nothing, but that makes a faulting function below return ANSWER. */
void rig_patch(const struct incident *in, struct patch *patch);
/* Resumes with that patch, closes the incident, and returns what resume() did. */
int rig_resume(struct frozen *frozen);
enum reprieve_outcome rig_outcome(int incident);
/* Returns false if there has been no event of @kind for @pid, and drops all others. */
bool rig_event(pid_t pid, enum module_event_kind kind, struct module_event *event);

/* The victim exits with what the function returns. */
pid_t victim_start(int (*victim)(void));
int victim_status(pid_t pid);
/* Waits for an incident, and returns false if the victim ends first. */
bool victim_freezes(pid_t pid);
/* Does nothing for 0. */
void kill_and_reap(pid_t pid);
/* Fails if any incident comes first. */
int victim_status_unfrozen(pid_t pid);
/* The plainest victim: exits with 0 if it is resumed. */
int fault_once(void);

/* Runs @function in an instance. Returns the signal that stopped it, or 0 and its *@result. */
int instance_call(struct incident *in, pid_t instance, long (*function)(void), long *result);

void *map_anonymous(size_t size, int prot, int flags);
pthread_t thread_start(void *(*function)(void *), void *argument);
/* Keeps changing the mappings and the descriptors of its process. */
void *thread_churn(void *unused);
void write_file(const char *path, const char *text);
long read_number(const char *path);
/* A number from the environment. */
long setting(const char *name, long otherwise);
void set_limit(int resource, rlim_t value);
void become_nobody(void);
/* Makes a cgroup, with the memory and pids controllers, and moves the caller into it. */
void enter_cgroup(const char *name);
/* If not, reading a fine clock is a system call, which an instance cannot make. */
bool vdso_has_clock(void);
bool is_asleep_in(pid_t tid, long number);
/* Maps a page whose faults go to a userfaultfd that nobody reads. */
void *map_unserved_page(void);
/* Returns false if the module is in use. */
bool module_unload(void);
/* On the debug kernel: lets any allocation be failed, quietly, and sets one more attribute. */
void set_faults(const char *key, const char *value);

/* stalled_fs.c: mounts a FUSE file system with one file, whose reads are never answered. */
#define STALLED_FOLDER "/tmp/stalled"
#define STALLED_FILE STALLED_FOLDER "/file"
#define STALLED_LOOKUP STALLED_FOLDER "/missing" /* nor is a look-up of this */
pid_t stalled_fs_start(void);
void stalled_fs_stop(pid_t server);

#endif
