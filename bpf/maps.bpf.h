/* SPDX-License-Identifier: GPL-2.0-only */
/* What the gate and the probes both use. The maps are weak, so the linker makes one of each. */
#ifndef BPF_MAPS_BPF_H
#define BPF_MAPS_BPF_H

#include "arch.bpf.h"
#include "gate.h"
#include "kernel.bpf.h"

#define MAX_CGROUP_DEPTH 32

/* The last signal of a process that the gate let through. */
struct frozen {
	int tid, signo, code;
};

/* Written by the daemon: a set of cgroup ids. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 2 * GATE_MAX_CGROUPS); /* the old set and the new, while it changes */
	__type(key, __u64);
	__type(value, __u8);
} watched __weak SEC(".maps");

/* Written by the daemon, by pid. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, GATE_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct trust);
} trusted __weak SEC(".maps");

/* Written by the gate, by pid. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, GATE_MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct frozen);
} frozen __weak SEC(".maps");

/*
 * Threads whose last fault went straight to a trusted handler. It spares the probe on delivery a
 * look into a map, and a thread that loses its slot to another only pays for that look.
 */
int passed[256] __weak;

static __always_inline int *passed_slot(struct task_struct *task)
{
	return &passed[task->pid & 255];
}

static __always_inline bool is_fault_signal(int signo)
{
	return signo == SIGSEGV || signo == SIGBUS || signo == SIGFPE || signo == SIGILL ||
	       signo == SIGABRT || signo == TRAP_SIGNAL;
}

static __always_inline bool current_is_watched(void)
{
	for (int level = 0; level < MAX_CGROUP_DEPTH; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);

		if (!id)
			break;
		if (bpf_map_lookup_elem(&watched, &id))
			return true;
	}
	return false;
}

#endif
