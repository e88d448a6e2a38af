/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of reprieve.ko: /dev/reprieve, and the descriptor of one incident.
 *
 * A frozen task's signal stays queued. Only REPRIEVE_RESUME removes it, so every other end of an
 * incident is the ordinary delivery. Pointers are passed as __u64, and padding must be zero.
 */
#ifndef _UAPI_LINUX_REPRIEVE_H
#define _UAPI_LINUX_REPRIEVE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Changes with anything in this file. Also in /sys/module/reprieve/version. */
#define REPRIEVE_INTERFACE 2

#define REPRIEVE_MAX_DEADLINE_MS 600000
#define REPRIEVE_MAX_LOANS 2
#define REPRIEVE_MAX_LOAN_BYTES (16 << 20)
#define REPRIEVE_MAX_WRITES 8
#define REPRIEVE_MAX_BYTES 16384
#define REPRIEVE_PATH_MAX 4096

struct reprieve_arm {
	__u32 interface; /* REPRIEVE_INTERFACE, or the call fails with EPROTO */
	__s32 gate; /* a tp_btf/signal_generate program, which returns whether to freeze */
	__u32 deadline_ms;
	__u32 max_pages; /* of a task's memory that one incident may copy */
};

/*
 * struct user_regs_struct and NT_PRFPREG, in the architecture's layouts, padded with zeroes.
 * On arm64 the thread pointer follows pstate, and x0 is an unfinished call's first argument.
 */
struct reprieve_regs {
	__u64 words[35];
};

struct reprieve_thread {
	__s32 tid; /* as the task sees it */
	__u32 in_syscall; /* in a call that has not finished, and can be made again */
	__u64 blocked;
	struct reprieve_regs regs;
	__u8 fpregs[528];
};

enum reprieve_task_flags {
	REPRIEVE_SETID = 1 << 0, /* its exec gained privileges (AT_SECURE) */
	REPRIEVE_TRACED = 1 << 1,
	REPRIEVE_VFORK = 1 << 2,
	REPRIEVE_INIT = 1 << 3, /* the host's pid 1 */
	REPRIEVE_FOREIGN = 1 << 4, /* 32-bit code, a shadow stack, AMX, SME or checked tags */
	REPRIEVE_SECCOMP = 1 << 5,
	REPRIEVE_DUMPABLE = 1 << 6, /* by its own user */
	REPRIEVE_EXE_DELETED = 1 << 7,
};

/* A task with one of these is never resumed. */
#define REPRIEVE_BARRED \
	(REPRIEVE_SETID | REPRIEVE_TRACED | REPRIEVE_VFORK | REPRIEVE_INIT | REPRIEVE_FOREIGN)

struct reprieve_info {
	__u64 id; /* not reused while the module is loaded */
	__u64 began_ns; /* CLOCK_MONOTONIC */
	__u64 start_ns; /* of the process, on CLOCK_BOOTTIME */
	__u64 exec_id; /* changes with each exec */
	__u64 cgroup_id;
	__u64 exe_device, exe_inode; /* as stat() gives them */
	__u64 core_limit;
	__u64 address; /* si_addr with any tag, if @code is above 0 */
	__u64 handler; /* the one that would run, or 0 */
	__s32 signo, code;
	__u32 flags;
	__u32 siblings;
	/* In the initial namespaces. */
	__s32 pid, tid, parent;
	__u32 uid, euid, gid;
	/* As the task sees them. */
	__s32 own_pid, own_parent;
	__u32 own_uid, own_gid;
	char comm[16];
	struct reprieve_thread thread;
};

/* The paths are the caller's view, as in /proc/PID. One that does not fit is empty. */
struct reprieve_names {
	char exe[REPRIEVE_PATH_MAX];
	char cgroup[REPRIEVE_PATH_MAX];
};

enum reprieve_outcome {
	REPRIEVE_PENDING,
	REPRIEVE_RESUMED,
	REPRIEVE_DECLINED, /* also by the off switch, or because the device was closed */
	REPRIEVE_EXPIRED,
	REPRIEVE_KILLED,
	REPRIEVE_FAILED, /* the patch could not be applied, and nothing of it was */
};

struct reprieve_status {
	__u32 outcome;
	__u32 pages; /* copied so far */
	__u64 pause_ns; /* 0 while pending */
};

enum reprieve_area_flags {
	REPRIEVE_AREA_FILE = 1 << 0,
	REPRIEVE_AREA_SHARED = 1 << 1,
	REPRIEVE_AREA_STACK = 1 << 2, /* the main thread's, which grows down */
	REPRIEVE_AREA_VDSO = 1 << 3,
	REPRIEVE_AREA_DONTDUMP = 1 << 4,
	REPRIEVE_AREA_CLOCK = 1 << 5, /* the vDSO's data */
};

struct reprieve_area {
	__u64 start, end, offset;
	__u64 device, inode;
	__u32 prot; /* as mmap() takes it, so with PROT_BTI */
	__u32 flags;
};

/* A call that takes this fills at most @capacity entries, and returns how many there are. */
struct reprieve_list {
	__u64 entries;
	__u64 capacity;
};

struct reprieve_open {
	__u64 path;
	__u64 flags; /* O_RDONLY or O_PATH, with O_NOFOLLOW or not */
};

struct reprieve_range {
	__u64 address, size;
};

struct reprieve_patch {
	/* Only the general registers, the pc, the sp, arithmetic flags and BTYPE may change. */
	struct reprieve_regs regs;
	__u64 blocked;
	__u32 loan_count, write_count;
	/* Whole pages, all unmapped or all in one guard area, that become anonymous memory. */
	struct reprieve_range loans[REPRIEVE_MAX_LOANS];
	/* Into private, writable memory, or below the main stack, which then grows. */
	struct reprieve_range writes[REPRIEVE_MAX_WRITES];
	__u64 bytes; /* those of each write in turn */
};

#define REPRIEVE_IOCTL 0xBB

/*
 * The device, which needs CAP_SYS_ADMIN. One open file at a time is armed (EBUSY), and closing it
 * declines every incident. It polls readable while an incident is untaken.
 */

/* Starts freezing tasks, or replaces the gate and the limits. */
#define REPRIEVE_ARM _IOW(REPRIEVE_IOCTL, 0x00, struct reprieve_arm)
/* Returns an untaken incident's descriptor, or fails with EAGAIN. Users and cgroups take turns. */
#define REPRIEVE_NEXT _IO(REPRIEVE_IOCTL, 0x01)

/*
 * An incident. Holding its descriptor is the only right that is asked for, and the last close
 * declines. pread() at an address reads the task's memory. It polls POLLHUP once the task has been
 * let go; from then on, all calls but the first three fail with ESRCH.
 */

#define REPRIEVE_INFO _IOR(REPRIEVE_IOCTL, 0x10, struct reprieve_info)
#define REPRIEVE_NAMES _IOR(REPRIEVE_IOCTL, 0x11, struct reprieve_names)
/* If a patch is being applied, this waits for the result. */
#define REPRIEVE_STATUS _IOR(REPRIEVE_IOCTL, 0x12, struct reprieve_status)
/* Takes milliseconds since the freeze. Needs CAP_SYS_ADMIN, so that a worker cannot stall. */
#define REPRIEVE_DEADLINE _IO(REPRIEVE_IOCTL, 0x13)

/* List struct reprieve_area by address, the siblings' struct reprieve_thread, and __s32. */
#define REPRIEVE_AREAS _IOW(REPRIEVE_IOCTL, 0x20, struct reprieve_list)
#define REPRIEVE_THREADS _IOW(REPRIEVE_IOCTL, 0x21, struct reprieve_list)
#define REPRIEVE_DESCRIPTORS _IOW(REPRIEVE_IOCTL, 0x22, struct reprieve_list)

/* Takes the number of one of the task's descriptors, and returns a duplicate. */
#define REPRIEVE_BORROW _IO(REPRIEVE_IOCTL, 0x30)
/* Takes an address of code, and returns its file, open for reading. */
#define REPRIEVE_OPEN_CODE _IO(REPRIEVE_IOCTL, 0x31)
/*
 * Opens a path with the task's root, working folder and credentials. Reading anything but a
 * regular file or a folder fails with ENXIO.
 */
#define REPRIEVE_OPEN_PATH _IOW(REPRIEVE_IOCTL, 0x32, struct reprieve_open)

/*
 * Takes the pid of a single-threaded tracee of the caller, which has no_new_privs and
 * PTRACE_O_EXITKILL. When next continued, and before it runs any code, the tracee becomes a
 * copy-on-write clone of the task and stops with SIGSTOP, SI_KERNEL and the result in si_errno.
 * An instance may be passed again, which undoes all that it did, and costs only as much.
 * The caller's RLIMIT_AS and RLIMIT_DATA bound what it may add to the task's memory.
 */
#define REPRIEVE_INSTANCE _IO(REPRIEVE_IOCTL, 0x40)

/* Applies the patch, drops the signal and lets the threads go: all or nothing. */
#define REPRIEVE_RESUME _IOW(REPRIEVE_IOCTL, 0x50, struct reprieve_patch)
/* Lets the signal take its course, whoever else holds the descriptor. */
#define REPRIEVE_DECLINE _IO(REPRIEVE_IOCTL, 0x51)

#endif
