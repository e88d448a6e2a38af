/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One frozen fault, as a backend presents it to the engine. The task's other threads are held
 * until the backend lets go. Operations return a negative errno on failure.
 */
#ifndef PROCESS_INCIDENT_H
#define PROCESS_INCIDENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "process/patch.h"

enum mapping_flags {
	MAPPING_FILE = 1 << 0,
	MAPPING_SHARED = 1 << 1,
	MAPPING_STACK = 1 << 2, /* the main thread's, which grows down */
	MAPPING_VDSO = 1 << 3,
	MAPPING_NODUMP = 1 << 4, /* MADV_DONTDUMP, or a device; unset if that is dear to learn */
};

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode; /* with MAPPING_FILE: equal for the mappings of one file */
	unsigned int prot; /* PROT_READ and so on */
	unsigned int flags;
};

struct thread {
	pid_t tid; /* as the task sees it */
	uint64_t blocked;
	/*
	 * After arch.complete(). Inside a system call, these hold its number and arguments, the pc
	 * is past it, and the result means nothing.
	 */
	struct regs regs;
	/* NT_PRFPREG, in the architecture's layout. */
	unsigned char fpregs[528] __attribute__((aligned(16)));
	bool in_syscall; /* blocked in a call that has not finished, and can be made again */
};

/* The kernel's struct sigaction. */
struct signal_action {
	uint64_t handler, flags, restorer, mask;
};

/* A handler that was seen to repair a fault. A @signo of 0 is none. */
struct repairer {
	int signo;
	struct signal_action action;
};

struct incident;

struct incident_ops {
	/* Reads the task's memory up to the first page that fails. Returns the bytes read. */
	ssize_t (*read)(struct incident *in, uint64_t address, void *buffer, size_t size);
	/* Sets *@list to the mappings in address order, to be freed. Returns their count. */
	int (*mappings)(struct incident *in, struct mapping **list);
	/* Sets *@list to the held threads but the faulting one, to be freed. Returns their count. */
	int (*siblings)(struct incident *in, struct thread **list);
	/* Sets *@list to the numbers of the task's descriptors, to be freed. Returns their count. */
	int (*descriptors)(struct incident *in, int **list);

	/* Opens, for reading, the very file whose code is mapped by @code. */
	int (*open_code)(struct incident *in, const struct mapping *code);
	/*
	 * Duplicates the task's descriptor @fd, or fails with -EBADF. The offset and the flags
	 * are shared with the task, so the engine only asks about it, and reads with pread().
	 */
	int (*borrow)(struct incident *in, int fd);
	/*
	 * Opens @path within the task's root and from its working folder. @flags is O_PATH or
	 * O_RDONLY, with O_NOFOLLOW or not. O_RDONLY opens regular files and folders alone, and
	 * fails with -ENXIO on anything else, since opening that could be seen outside.
	 */
	int (*open_path)(struct incident *in, const char *path, int flags);

	/*
	 * Makes an instance: a single-threaded, copy-on-write clone with the task's memory and
	 * signal actions, and the faulting thread's alternate stack and floating-point state.
	 * Returns its pid. It is traced by the caller, with PTRACE_O_EXITKILL and
	 * PTRACE_O_TRACESYSGOOD, and stopped with no signal pending, outside any system call.
	 * The engine sets its registers and mask, and runs it under PTRACE_SYSEMU. The only
	 * calls that the engine lets it make are brk, anonymous mmap, munmap, mprotect, mremap,
	 * rt_sigaction, rt_sigreturn and sigaltstack. There is one instance at a time.
	 */
	pid_t (*spawn)(struct incident *in);
	/* Ends an instance, which may have died and been waited for. It need not wait. */
	void (*discard)(struct incident *in, pid_t instance);

	/* Applies @patch, drops the signal and lets the threads go: all or nothing. */
	int (*resume)(struct incident *in, const struct patch *patch);
	/* Lets the signal take its course, untouched. Also follows a resume() that failed. */
	void (*release)(struct incident *in);
};

struct incident {
	const struct incident_ops *ops;

	int signo, code; /* as in siginfo_t */
	uint64_t address; /* si_addr, if @code is above 0 */
	struct thread thread;
	pid_t pid, parent; /* as the task sees them */
	uid_t uid;
	gid_t gid;
	uint64_t began_ns; /* when the fault was first seen, on CLOCK_MONOTONIC */

	bool handled; /* the program has a handler for this signal, and it would run */
	bool trusted; /* this process had a VERDICT_DELIVER, so its handlers now run untried */
	struct repairer repairer; /* the engine sets it with that verdict, to be given back */
	bool main_process; /* of the command or the unit: no parent of ours reads its status */
	bool shares_memory; /* an instance's MAPPING_SHARED areas are still the real ones */
	/* Why this task must not be recovered, if the backend or the policy knows a reason. */
	const char *veto;
	/* The same for a budget, which does not count the faults that its own handler repairs. */
	const char *over_budget;
};

#endif
