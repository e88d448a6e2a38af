// SPDX-License-Identifier: GPL-2.0-only
/* Which signals freeze. The BPF program sets the policy; what safety rests on is checked here. */
#include "gate.h"

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/sched/signal.h>
#include <trace/events/signal.h>

#include "queue.h"
#include "request.h"
#include "signals.h"

struct gate {
	struct bpf_prog *program;
	struct pid *daemon;
	unsigned int deadline_ms, max_pages;
};

static struct gate __rcu *armed_gate;

static void gate_replace(struct gate *gate)
{
	gate = rcu_replace_pointer(armed_gate, gate, true);
	if (!gate)
		return;
	synchronize_rcu();
	bpf_prog_put(gate->program);
	put_pid(gate->daemon);
	kfree(gate);
}

/* It must have been verified against the very arguments that we pass. */
static struct bpf_prog *program_get(int fd)
{
	struct bpf_prog *program = bpf_prog_get_type_dev(fd, BPF_PROG_TYPE_TRACING, false);

	if (IS_ERR(program) || (program->expected_attach_type == BPF_TRACE_RAW_TP &&
				!strcmp(program->aux->attach_func_name, "signal_generate")))
		return program;
	bpf_prog_put(program);
	return ERR_PTR(-EINVAL);
}

int gate_arm(const struct reprieve_arm *arm)
{
	struct bpf_prog *program;
	struct gate *gate;

	if (arm->interface != REPRIEVE_INTERFACE)
		return -EPROTO;
	if (arm->deadline_ms > REPRIEVE_MAX_DEADLINE_MS || arm->max_pages > INT_MAX)
		return -EINVAL;
	program = program_get(arm->gate);
	if (IS_ERR(program))
		return PTR_ERR(program);
	gate = kmalloc(sizeof(*gate), GFP_KERNEL);
	if (!gate) {
		bpf_prog_put(program);
		return -ENOMEM;
	}
	gate->program = program;
	gate->daemon = get_pid(task_tgid(current));
	gate->deadline_ms = arm->deadline_ms;
	gate->max_pages = arm->max_pages;
	gate_replace(gate);
	return 0;
}

void gate_disarm(void)
{
	gate_replace(NULL);
	requests_withdraw();
}

static bool gate_admits(const struct gate *gate, int signo, struct kernel_siginfo *info,
			struct task_struct *task, int group)
{
	u64 arguments[] = { signo, (uintptr_t)info, (uintptr_t)task, group,
			    TRACE_SIGNAL_DELIVERED };
	struct bpf_trace_run_ctx context = {};
	struct bpf_run_ctx *outer;
	bool admitted;

	if (task_tgid(task) == gate->daemon)
		return false;
	outer = bpf_set_run_ctx(&context.run_ctx);
	admitted = bpf_prog_run(gate->program, arguments);
	bpf_reset_run_ctx(outer);
	return admitted;
}

/* A timer of CPU time, or a descriptor that was asked for notice, signals from within too. */
static bool is_own_doing(const struct kernel_siginfo *info)
{
	if (info <= SEND_SIG_PRIV)
		return false;
	if (info->si_code > 0)
		return info->si_signo != SIGABRT;
	return info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE;
}

/*
 * A masked signal is meant for sigwait(), or is a crash handler's last word. But in musl, and in
 * glibc before 2.34, abort() masks its own signal for the length of raise().
 */
static bool is_put_off(struct task_struct *task, const struct kernel_siginfo *info)
{
	return sigismember(&task->blocked, info->si_signo) &&
	       !(task == current && info->si_signo == SIGABRT && info->si_code == SI_TKILL);
}

/*
 * A tracer is told of the signal and may deal with it; instances are traced too. SA_IMMUTABLE is
 * the kernel's decision that the task must die.
 */
static bool may_freeze(struct task_struct *task, int signo)
{
	return !task->ptrace && !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
	       !(sighand_of(task)->action[signo - 1].sa.sa_flags & SA_IMMUTABLE);
}

/* Interrupts are off, and @task's siglock is held. */
void gate_on_signal(void *unused, int signo, struct kernel_siginfo *info, struct task_struct *task,
		    int group, int result)
{
	struct fault fault = { .signo = signo };
	const struct gate *gate;

	/* In an interrupt, current is not the sender. */
	if (!sig_kernel_coredump(signo) || !in_task() || !same_thread_group(task, current))
		return;
	fault.lost = forced_take(signo);
	if (group)
		task = current;
	if (result != TRACE_SIGNAL_DELIVERED || !queue_accepts() || !is_own_doing(info) ||
	    is_put_off(task, info) || fault.lost.fatal || !may_freeze(task, signo))
		return;

	rcu_read_lock();
	gate = rcu_dereference(armed_gate);
	if (gate && gate_admits(gate, signo, info, task, group) &&
	    (!group || signal_adopt(signo))) {
		fault.code = info->si_code;
		fault.address = info->si_code > 0 ? (unsigned long)info->si_addr : 0;
		fault.deadline_ms = gate->deadline_ms;
		fault.max_pages = gate->max_pages;
		request_freeze(task, &fault);
	}
	rcu_read_unlock();
}
