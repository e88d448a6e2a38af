// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which faults freeze. This is never attached: the module runs it, and only for a signal that a
 * process has caused or sent to itself, and that @task is about to take.
 */
#include "maps.bpf.h"

/* The verifier allows no variable index into a kernel structure, and a helper's read is dear. */
static __u64 handler_of(struct task_struct *task, unsigned int signo)
{
#define HANDLER_IF(each)     \
	if (signo == (each)) \
	return (__u64)task->sighand->action[(each)-1].sa.sa_handler
	HANDLER_IF(SIGSEGV);
	HANDLER_IF(SIGBUS);
	HANDLER_IF(SIGFPE);
	HANDLER_IF(SIGILL);
	HANDLER_IF(SIGTRAP);
	HANDLER_IF(SIGABRT);
	return 0;
}

static bool is_trusted(struct task_struct *task, __u32 pid, unsigned int signo)
{
	const struct trust *trust = bpf_map_lookup_elem(&trusted, &pid);
	__u64 handler = handler_of(task, signo);

	return trust && signo < GATE_SIGNALS && trust->exec_id == task->self_exec_id &&
	       trust->start_ns == task->group_leader->start_boottime && handler &&
	       handler == trust->handlers[signo];
}

SEC("tp_btf/signal_generate")
int BPF_PROG(gate, int signo, struct kernel_siginfo *info, struct task_struct *task)
{
	struct frozen last = { task->pid, signo };
	__u32 pid = task->tgid;

	if (!is_fault_signal(signo))
		return 0;
	if (is_trusted(task, pid, signo)) {
		*passed_slot(task) = task->pid;
		return 0;
	}
	*passed_slot(task) = 0;
	if (!current_is_watched())
		return 0;
	/* To the verifier of 6.12, info is a number. */
	last.code = BPF_CORE_READ(info, si_code);
	/* The hardware has lost a page of the task's memory. */
	if (signo == SIGBUS && (last.code == BUS_MCEERR_AR || last.code == BUS_MCEERR_AO))
		return 0;
	/* Not a watchpoint, a perf event or a raise(). */
	if (signo == SIGTRAP && last.code != TRAP_BRKPT)
		return 0;
	bpf_map_update_elem(&frozen, &pid, &last, BPF_ANY);
	return 1;
}

char LICENSE[] SEC("license") = "GPL";
