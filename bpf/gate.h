/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs share with their loader. */
#ifndef BPF_GATE_H
#define BPF_GATE_H

#include <linux/types.h>

enum {
	GATE_MAX_CGROUPS = 4096,
	GATE_MAX_PROCESSES = 8192, /* past this, the least recent is forgotten */
	GATE_SIGNALS = 12, /* SIGSEGV is the highest that freezes */
	EVENT_NAMES = 2048,
	EVENT_NAME_MAX = 256,
};

/* The handlers that repair a process's faults, by signal. */
struct trust {
	__u64 start_ns, exec_id;
	__u64 handlers[GATE_SIGNALS];
};

enum event_kind {
	EVENT_HANDLED,
	EVENT_DUMPED,
	EVENT_EXITED,
};

struct event {
	__u64 start_ns, time_ns;
	__u32 kind, pid, tid, uid;
	__s32 signo, code, status;
	__u16 held, traced;
	char comm[16];
};

/* The ring has only as much of @names as is used. */
struct dump_event {
	struct event event;
	/* The cgroup's name, then each ancestor's below the root; none if they do not fit. */
	char names[EVENT_NAMES + EVENT_NAME_MAX];
};

#endif
