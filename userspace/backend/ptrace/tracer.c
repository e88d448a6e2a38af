// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/tracer.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "backend/ptrace/exec.h"
#include "backend/ptrace/frozen.h"
#include "backend/ptrace/recall.h"
#include "backend/ptrace/remainder.h"
#include "backend/ptrace/restart.h"
#include "backend/ptrace/stop.h"
#include "backend/ptrace/task.h"
#include "backend/ptrace/watchdog.h"
#include "process/tracee.h"

/*
 * After a decline, a handler prints its report and raises the signal again, and that is still the
 * same crash. A process that is alive after this long has got over it, and is protected again.
 */
#define DYING_NS 60000000000ULL
/* A wrapper such as timeout(1) dies of its child's signal by raising it, within this time. */
#define RELAY_NS 2000000000ULL

struct tracer {
	const struct tracer_client *client;
	pid_t command; /* 0 once it is gone */
	bool trusts_any;
};

/* The thread that `reprieve detach` last asked for. */
static volatile sig_atomic_t leaving;

static void on_detach_request(int signo, siginfo_t *info, void *context)
{
	int saved = errno;

	/* Only a stopped thread can be let go. Its stop also wakes the loop, so there is no race. */
	if (info->si_code == SI_QUEUE && !ptrace(PTRACE_INTERRUPT, info->si_int, 0, 0))
		leaving = info->si_int;
	errno = saved;
}

static void accept_detach_requests(int how)
{
	sigset_t request;

	sigemptyset(&request);
	sigaddset(&request, TRACER_DETACH_SIGNAL);
	sigprocmask(how, &request, NULL);
}

static void on_gone(struct tracer *tracer, pid_t tid)
{
	task_forget(tid);
	if (tid == leaving)
		leaving = 0;
	if (tid == tracer->command) {
		tracer->command = 0;
		tracer->client->command_gone(tracer->client->data);
	}
}

static void decide(struct tracer *tracer, pid_t tid, const struct proc_status *status,
		   const siginfo_t *info, struct task *process)
{
	struct frozen frozen;
	struct incident *in = &frozen.incident;
	enum verdict verdict;

	accept_detach_requests(SIG_BLOCK);
	watchdog_start(tracer->client->decide_ms);
	frozen_init(&frozen, tid, status, info);
	in->trusted = process->trusted;
	in->repairer = process->repairer;
	in->main_process = status->pid == tracer->command;
	if (process->borrows_memory)
		in->veto = "it shares its parent's memory, as after vfork";
	verdict = tracer->client->decide(tracer->client->data, in, status->pid);
	watchdog_stop();
	accept_detach_requests(SIG_UNBLOCK);

	process->repairer = in->repairer;
	if (verdict == VERDICT_DELIVER)
		process->trusted = tracer->trusts_any = true;
	else if (verdict != VERDICT_RESUME)
		process->dying_until_ns = monotonic_ns() + DYING_NS;
}

static bool is_fault_signal(int signo)
{
	return signo == SIGSEGV || signo == SIGBUS || signo == SIGFPE || signo == SIGILL ||
	       signo == SIGABRT || signo == arch.trap_signal;
}

/* Whether a signal is the program's own failure, and would do anything. */
static bool is_crash(const struct proc_status *status, const siginfo_t *info)
{
	if (info->si_code > 0)
		return true;
	return (info->si_code == SI_USER || info->si_code == SI_TKILL) &&
	       info->si_pid == status->own_pid && !(status->ignored & signal_bit(info->si_signo));
}

static bool is_settled(const struct task *process, const siginfo_t *info)
{
	uint64_t now = monotonic_ns();

	if (info->si_code <= 0 && info->si_signo == process->child_signal &&
	    now < process->child_signal_until_ns)
		return true;
	return now < process->dying_until_ns;
}

static void on_fault(struct tracer *tracer, pid_t tid, int signo)
{
	struct task *thread = task_find(tid), *process;
	struct proc_status status;
	siginfo_t info;

	if ((thread && thread->trusted && proc_catches(tid, signo)) ||
	    ptrace(PTRACE_GETSIGINFO, tid, 0, &info) || proc_status(tid, &status)) {
		restart_continue(tid, signo);
		return;
	}
	process = is_crash(&status, &info) ? task_get(status.pid) : NULL;
	if (process && process->trusted && status.caught & signal_bit(signo)) {
		thread = task_get(tid);
		if (thread)
			thread->trusted = true;
	} else if (process && !is_settled(process, &info)) {
		decide(tracer, tid, &status, &info, process);
		return;
	}
	frozen_deliver(tid, &status, &info);
}

/* The flags of the call that made @tid, if @regs are those of its first stop. Otherwise -1. */
static long birth_flags(pid_t tid, const struct regs *regs)
{
	struct system_call call;
	uint64_t flags = 0;

	if (regs_result(regs))
		return -1;
	recall_call(tid, regs, &call);
	switch (call.number) {
#ifdef SYS_fork
	case SYS_fork:
		return 0;
	case SYS_vfork:
		return CLONE_VM;
#endif
	case SYS_clone:
		return (unsigned int)call.args[0];
	case SYS_clone3:
		tracee_read(tid, call.args[0], &flags, sizeof(flags));
		return (unsigned int)flags;
	default:
		return -1;
	}
}

/* The child is asked, and not its parent, whose event may come after the child's first fault. */
static void note_birth(struct tracer *tracer, pid_t tid, const struct regs *regs)
{
	long flags = birth_flags(tid, regs);
	struct task *parent, *child;
	struct proc_status status;

	if (flags < 0 || flags & CLONE_THREAD)
		return;
	if (flags & CLONE_VM && (child = task_get(tid)))
		child->borrows_memory = true;
	if (!tracer->trusts_any || proc_status(tid, &status))
		return;
	parent = task_find(status.parent);
	if (parent && parent->trusted && (child = task_get(tid))) {
		child->trusted = true;
		child->repairer = parent->repairer;
	}
}

static void on_trap(struct tracer *tracer, pid_t tid, int stop)
{
	bool leaves = tid == leaving;
	struct regs regs;

	if (!tracee_get_regs(tid, &regs)) {
		note_birth(tracer, tid, &regs);
		remainder_undo(tid, &regs);
		restart_arrange(tid, &regs);
		/* Nobody would add up the counts of a thread that we let go. */
		if (!leaves)
			remainder_arrange(tid, &regs, 0);
	}
	if (leaves) {
		ptrace(PTRACE_DETACH, tid, 0, 0);
		on_gone(tracer, tid);
	} else if (stop == PLAIN_STOP) {
		restart_go_on(tid, 0);
	} else {
		/* Stopped by job control: it stays so, and reports again at SIGCONT. */
		ptrace(PTRACE_LISTEN, tid, 0, 0);
	}
}

static void on_exec(struct tracer *tracer, pid_t pid)
{
	unsigned long former;
	siginfo_t event;

	/* If a thread made the call, ptrace refuses every request until the stop is consumed. */
	waitid(P_PID, pid, &event, WSTOPPED | WNOHANG | __WALL);
	/* That thread has taken its leader's id. */
	if (!ptrace(PTRACE_GETEVENTMSG, pid, 0, &former))
		task_forget(former);
	task_forget(pid);
	if (exec_let_go(tracer->client, pid))
		on_gone(tracer, pid);
	else
		ptrace(PTRACE_CONT, pid, 0, 0);
}

static void on_stop(struct tracer *tracer, pid_t tid, int stop)
{
	if (stop_event(stop) == PTRACE_EVENT_STOP)
		on_trap(tracer, tid, stop);
	else if (stop_event(stop) == PTRACE_EVENT_EXEC)
		on_exec(tracer, tid);
	else if (stop_event(stop))
		ptrace(PTRACE_CONT, tid, 0, 0);
	else if (stop == SYSCALL_STOP)
		restart_follow(tid);
	else if (is_fault_signal(stop))
		on_fault(tracer, tid, stop);
	else
		restart_continue(tid, stop);
}

static void on_end(struct tracer *tracer, siginfo_t *event)
{
	int signo = event->si_code == CLD_EXITED ? 0 : event->si_status;
	int status = signo ? signo | (event->si_code == CLD_DUMPED ? WCOREFLAG : 0) :
			     W_EXITCODE(event->si_status, 0);
	struct proc_status child;
	struct task *parent;

	if (is_fault_signal(signo) && !proc_status(event->si_pid, &child) &&
	    (parent = task_get(child.parent))) {
		parent->child_signal = signo;
		parent->child_signal_until_ns = monotonic_ns() + RELAY_NS;
	}
	tracer->client->ended(tracer->client->data, event->si_pid, status);
	on_gone(tracer, event->si_pid);
	/* Only now does its parent hear of the death, so a notice always comes first. */
	waitid(P_PID, event->si_pid, event, WEXITED | WNOHANG | __WALL);
}

void tracer_follow(const struct tracer_client *client, pid_t command)
{
	struct sigaction request = { .sa_sigaction = on_detach_request,
				     .sa_flags = SA_SIGINFO | SA_RESTART };
	struct tracer tracer = { client, command };
	siginfo_t event;

	sigaction(TRACER_DETACH_SIGNAL, &request, NULL);
	accept_detach_requests(SIG_UNBLOCK);
	for (;;) {
		if (waitid(P_ALL, 0, &event, WEXITED | WNOWAIT | __WALL)) {
			if (errno == EINTR)
				continue;
			return;
		}
		if (event.si_code == CLD_TRAPPED)
			on_stop(&tracer, event.si_pid, event.si_status);
		else
			on_end(&tracer, &event);
	}
}
