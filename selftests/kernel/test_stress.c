// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded abuse: SEED picks another run, and ROUNDS a longer one. The guest fails on any kernel
 * warning, and each test ends by checking that no incident has leaked.
 */
#include "base/clock.h"
#include "base/file.h"
#include "harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1800

enum {
	STORM = 100,
	SCRATCH_WORDS = 4096,
};

static long idle_references;

static int begin(void)
{
	srandom(setting("SEED", 1));
	idle_references = read_number(MODULE_REFERENCES);
	return setting("ROUNDS", 100);
}

/* Each incident has a reference to the module. A leak ends in a timeout. */
static void await_no_incident(void)
{
	UNTIL(read_number(MODULE_REFERENCES) <= idle_references);
}

static int fault_among_threads(void)
{
	thread_start(thread_churn, NULL);
	thread_start(thread_churn, NULL);
	return fault_once();
}

static uint64_t scratch[SCRATCH_WORDS];

static long touch_memory(void)
{
	memset(scratch, 1, sizeof(scratch));
	return 0;
}

static int incident;

/* Any step may fail, as the test kills what it works on. */
static void try_once(struct incident *in)
{
	struct regs regs = in->thread.regs;
	pid_t instance = in->ops->spawn(in);

	prepare_call(&regs, touch_memory);
	if (instance > 0 && !tracee_set_regs(instance, &regs) &&
	    !ptrace(PTRACE_CONT, instance, 0, 0))
		waitpid(instance, NULL, 0);
	in->ops->discard(in, instance);
}

static int work(void)
{
	struct mapping code = { .start = (uintptr_t)work };
	struct thread *siblings;
	struct patch patch;
	struct incident *in;

	if (module_incident_open(incident, &in))
		return 1;
	for (int i = 0; i < 2; i++) {
		try_once(in);
		if (in->ops->siblings(in, &siblings) >= 0)
			free(siblings);
		/* Left open: an allocation that fails in a close() wedges the guest's 9p root. */
		in->ops->open_code(in, &code);
		in->ops->open_path(in, "/", O_RDONLY);
		in->ops->borrow(in, STDIN_FILENO);
	}
	rig_patch(in, &patch);
	patch.loans[patch.loan_count++] = (struct patch_loan){ 16 * MIB, PAGE };
	patch.writes[patch.write_count++] = (struct patch_write){ 16 * MIB, 8 };
	patch.writes[patch.write_count++] = (struct patch_write){ (uintptr_t)scratch, 8 };
	return !!in->ops->resume(in, &patch);
}

enum mishap {
	NO_MISHAP,
	KILL_WORKER,
	STOP_WORKER,
	KILL_TASK,
	TERMINATE_TASK,
	SWITCH_OFF,
	MISHAP_COUNT,
};

static void cause(enum mishap mishap, pid_t task, pid_t worker)
{
	if (mishap == KILL_WORKER || mishap == STOP_WORKER)
		kill(worker, mishap == KILL_WORKER ? SIGKILL : SIGSTOP);
	if (mishap == KILL_TASK || mishap == TERMINATE_TASK)
		kill(task, mishap == KILL_TASK ? SIGKILL : SIGTERM);
	if (mishap == SWITCH_OFF)
		MUST(!module_set_off(true) && !module_set_off(false));
	if (mishap != NO_MISHAP)
		module_set_deadline(incident, 0);
}

TEST(a_task_resumes_or_dies_of_its_signal_whatever_is_killed_when)
{
	long span_us = 1;
	int rounds = begin();

	for (int round = 0; round < rounds; round++) {
		enum mishap mishap = round % MISHAP_COUNT;
		pid_t task = victim_start(fault_among_threads), worker;
		enum reprieve_outcome outcome;
		long began;
		int status;

		incident = rig_incident_of(task);
		worker = victim_start(work);
		began = clock_us(CLOCK_MONOTONIC);
		if (mishap != NO_MISHAP)
			usleep(span_us * (random() % 1000) / 900);
		cause(mishap, task, worker);
		outcome = rig_outcome(incident);
		if (mishap == NO_MISHAP)
			span_us = clock_us(CLOCK_MONOTONIC) - began;
		status = victim_status(task);
		kill_and_reap(worker);
		close(incident);

		ASSERT_TRUE(mishap != NO_MISHAP || outcome == REPRIEVE_RESUMED);
		ASSERT_TRUE(status == (outcome == REPRIEVE_RESUMED ? 0 : SIGSEGV) ||
			    (mishap == KILL_TASK && status == SIGKILL) ||
			    (mishap == TERMINATE_TASK && status == SIGTERM))
		TH_LOG("round %d: outcome %d, status %#x", round, outcome, status);
	}
	await_no_incident();
}

enum role {
	TASK,
	WORKER,
	INSTANCE,
};

static long nth;

/* The file reads as 0 once the failure has happened. */
static int arm_failure(pid_t pid)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fail-nth", pid);
	fd = open(path, O_RDWR);
	MUST(fd >= 0 && dprintf(fd, "%ld", nth) > 0);
	return fd;
}

/* Also calls the failure off. */
static void tell_if_unreached(int fd)
{
	char left = '0';

	pread(fd, &left, 1, 0);
	write(fd, "0", 1);
	board->ready = left != '0';
}

static int fault_while_short(void)
{
	int fd, status;

	thread_start(thread_churn, NULL);
	fd = arm_failure(gettid());
	status = fault_once();
	tell_if_unreached(fd);
	return status;
}

static int work_while_short(void)
{
	int fd, status;

	MUST(!module_worker_prepare());
	fd = arm_failure(gettid());
	status = work();
	tell_if_unreached(fd);
	return status;
}

static int try_while_short(void)
{
	struct frozen frozen;
	char path[64];
	int fd;

	MUST(!module_worker_prepare() && !module_incident_open(incident, &frozen.in));
	snprintf(path, sizeof(path), "/proc/self/task/%d/children", gettid());
	fd = arm_failure(read_number(path));
	try_once(frozen.in);
	tell_if_unreached(fd);
	return !!rig_resume(&frozen);
}

TEST(allocations_and_copies_may_fail)
{
	static int (*const workers[])(void) = { work, work_while_short, try_while_short };
	/* Past the first points, most repeat themselves for each area, so fewer are tried. */
	int dense = begin();

	if (access("/proc/self/fail-nth", F_OK))
		SKIP(return, "only the debug kernel can fail them");
	set_faults("probability", "0");
	for (enum role role = TASK; role <= INSTANCE; role++) {
		for (nth = 1, board->ready = false; !board->ready; nth += 1 + nth / dense) {
			pid_t task = victim_start(role == TASK ? fault_while_short :
								 fault_among_threads);
			bool resumed = false;

			if (victim_freezes(task)) {
				incident = rig_incident_of(task);
				victim_status(victim_start(workers[role]));
				module_decline(incident);
				resumed = rig_outcome(incident) == REPRIEVE_RESUMED;
				close(incident);
			}
			ASSERT_EQ(resumed ? 0 : SIGSEGV, victim_status(task));
		}
		TH_LOG("role %d has fewer than %ld points of failure", role, nth);
	}
	await_no_incident();
}

TEST(a_storm_of_processes_all_resume)
{
	static struct frozen frozen[STORM];
	int status;

	begin();
	for (int i = 0; i < STORM; i++)
		victim_start(fault_once);
	for (int i = 0; i < STORM; i++)
		rig_await(&frozen[i]);
	for (int i = 0; i < STORM; i++)
		ASSERT_EQ(0, rig_resume(&frozen[i]));
	for (int i = 0; i < STORM; i++)
		ASSERT_TRUE(wait(&status) > 0 && !status);
	await_no_incident();
}

static int fault_as_another(void)
{
	enter_cgroup("another");
	become_nobody();
	return fault_once();
}

static pid_t queue_victim(int (*victim)(void))
{
	pid_t pid = victim_start(victim);
	char path[64], place[64];

	snprintf(path, sizeof(path), "/proc/%d/wchan", pid);
	UNTIL(file_read(AT_FDCWD, path, place, sizeof(place)) > 0 && strstr(place, "verdict"));
	return pid;
}

TEST(a_storm_keeps_only_itself_waiting_for_the_daemon)
{
	pid_t order[5];

	order[0] = queue_victim(fault_once);
	for (int i = 2; i < 5; i++)
		order[i] = queue_victim(fault_once);
	order[1] = queue_victim(fault_as_another);
	for (int i = 0; i < 5; i++) {
		struct frozen frozen;

		rig_await(&frozen);
		EXPECT_EQ(order[i], frozen.task.info.pid);
		EXPECT_EQ(0, rig_resume(&frozen));
	}
}

RIG_MAIN
