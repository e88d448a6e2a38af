// SPDX-License-Identifier: GPL-2.0-only
/* What finally became of a task, and the crashes that could not be frozen. */
#include "maps.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 << 10);
} events SEC(".maps");

/* Too large for the stack. The kernel does not re-enter a program on one CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct dump_event);
} drafts SEC(".maps");

static void event_init(struct event *event, enum event_kind kind, struct task_struct *task)
{
	*event = (struct event){
		.start_ns = task->group_leader->start_boottime,
		.time_ns = bpf_ktime_get_ns(),
		.kind = kind,
		.pid = task->tgid,
		.tid = task->pid,
		.uid = bpf_get_current_uid_gid(),
		.traced = !!task->ptrace,
	};
	bpf_probe_read_kernel_str(event->comm, sizeof(event->comm), task->group_leader->comm);
}

static struct frozen *find_frozen(struct task_struct *task, int signo, struct kernel_siginfo *info)
{
	__u32 pid = task->tgid;
	struct frozen *last = bpf_map_lookup_elem(&frozen, &pid);

	if (last && last->tid == task->pid && last->signo == signo &&
	    last->code == BPF_CORE_READ(info, si_code))
		return last;
	return NULL;
}

SEC("tp_btf/signal_deliver")
int BPF_PROG(on_deliver, int signo, struct kernel_siginfo *info, struct k_sigaction *action)
{
	struct task_struct *task;
	struct frozen *last;
	struct event event;

	if (!is_fault_signal(signo) || !action->sa.sa_handler)
		return 0;
	task = bpf_get_current_task_btf();
	last = *passed_slot(task) == task->pid ? NULL : find_frozen(task, signo, info);
	if (!last)
		return 0;
	event_init(&event, EVENT_HANDLED, task);
	event.signo = signo;
	event.code = last->code;
	event.held = true;
	last->tid = 0;
	bpf_ringbuf_output(&events, &event, sizeof(event), 0);
	return 0;
}

/* The process may be gone, and its cgroup with it, by the time that the daemon looks. */
static __u64 name_cgroup(char *names, struct task_struct *task)
{
	struct kernfs_node *node = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn);
	__u64 used = 0;

	for (int level = 0; level < MAX_CGROUP_DEPTH && used < EVENT_NAMES; level++) {
		struct kernfs_node *parent = BPF_CORE_READ(node, parent);
		long size;

		if (!parent)
			return used;
		size = bpf_probe_read_kernel_str(names + used, EVENT_NAME_MAX,
						 BPF_CORE_READ(node, name));
		if (size <= 0)
			break;
		used += size;
		node = parent;
	}
	return 0;
}

SEC(ON_ENTRY "do_coredump")
int ENTRY_PROG(on_dump, struct kernel_siginfo *info)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct dump_event *dump = bpf_map_lookup_elem(&drafts, &(__u32){ 0 });
	bool is_instance = task->ptrace && task->signal->rlim[RLIMIT_CORE].rlim_cur == 1;
	__u64 used;

	if (!dump || is_instance || !current_is_watched())
		return 0;
	event_init(&dump->event, EVENT_DUMPED, task);
	dump->event.signo = BPF_CORE_READ(info, si_signo);
	dump->event.code = BPF_CORE_READ(info, si_code);
	dump->event.held = !!find_frozen(task, dump->event.signo, info);
	used = name_cgroup(dump->names, task);
	bpf_ringbuf_output(&events, dump, sizeof(dump->event) + used, 0);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_end, struct task_struct *task)
{
	struct signal_struct *group = task->signal;
	__u32 pid = task->tgid;
	struct event event;

	/* Several threads may each see that none is left, but only one deletes the entry. */
	if (group->live.counter || !bpf_map_lookup_elem(&frozen, &pid) ||
	    bpf_map_delete_elem(&frozen, &pid))
		return 0;
	bpf_map_delete_elem(&trusted, &pid);
	event_init(&event, EVENT_EXITED, task);
	event.status = group->flags & SIGNAL_GROUP_EXIT ? group->group_exit_code : task->exit_code;
	bpf_ringbuf_output(&events, &event, sizeof(event), 0);
	return 0;
}
