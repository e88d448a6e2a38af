// SPDX-License-Identifier: GPL-2.0-only
/* The faulting thread's siblings. */
#include <sys/epoll.h>

#include "harness.h"

enum {
	SLEEPERS = 300, /* more than the backend's first guess */
	FAULTERS = 12,
	MARK = 0x5eed5eed,
	SETTLE_US = 30000, /* for a thread that is wrongly running to show it */
};

static int wake[2];

/* It makes no call, which on arm64 an atomic addition would be. */
static void *spin(void *unused)
{
	while (!board->go)
		board->count++;
	return NULL;
}

static int fault_beside_spinner(void)
{
	pthread_t thread = thread_start(spin, NULL);

	while (board->count < 1000)
		;
	return fault_once() || pthread_join(thread, NULL);
}

TEST(a_running_sibling_is_held_and_let_go)
{
	struct thread *siblings;
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_beside_spinner, &frozen);
	long count = board->count;

	ASSERT_EQ(1, frozen.in->ops->siblings(frozen.in, &siblings));
	EXPECT_FALSE(siblings[0].in_syscall);
	EXPECT_LT(regs_pc(&siblings[0].regs) - (uintptr_t)spin, 128);
	usleep(SETTLE_US);
	EXPECT_EQ(count, board->count);
	EXPECT_EQ(0, rig_resume(&frozen));
	UNTIL(board->count > count);
	board->go = true;
	EXPECT_EQ(0, victim_status(pid));
	free(siblings);
}

static void *sleep_in_epoll(void *epoll)
{
	struct epoll_event event;

	board_count();
	return (void *)(long)epoll_wait((long)epoll, &event, 1, -1);
}

static int fault_beside_sleepers(void)
{
	long epoll = epoll_create1(0);
	pthread_t threads[SLEEPERS];
	int wrong;

	MUST(!pipe(wake) &&
	     !epoll_ctl(epoll, EPOLL_CTL_ADD, wake[0], &(struct epoll_event){ EPOLLIN }));
	for (int i = 0; i < SLEEPERS; i++)
		threads[i] = thread_start(sleep_in_epoll, (void *)epoll);
	UNTIL(board->count == SLEEPERS);
	wrong = fault_once();
	close(wake[1]);
	for (int i = 0; i < SLEEPERS; i++) {
		void *result;

		wrong |= pthread_join(threads[i], &result) || result != (void *)1;
	}
	return wrong;
}

TEST(sleeping_siblings_see_no_eintr)
{
	struct thread *siblings;
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_beside_sleepers, &frozen);

	EXPECT_EQ(SLEEPERS, frozen.task.info.siblings);
	ASSERT_EQ(SLEEPERS, frozen.in->ops->siblings(frozen.in, &siblings));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	free(siblings);
}

static void *read_a_byte(void *unused)
{
	char byte;

	pthread_sigmask(SIG_SETMASK, &(sigset_t){ { SIGNAL_BIT(SIGUSR2) } }, NULL);
	board->values[1] = (long)__builtin_thread_pointer();
	board->values[0] = gettid();
	board->values[2] = read_with_vector(wake[0], &byte, MARK);
	return NULL;
}

static int fault_beside_reader(void)
{
	pthread_t thread = thread_start(read_a_byte, NULL);

	UNTIL(board->values[0] && is_asleep_in(board->values[0], SYS_read));
	return fault_once() || pthread_join(thread, NULL);
}

static struct thread only_sibling(struct incident *in)
{
	struct thread *siblings, sibling;

	MUST(in->ops->siblings(in, &siblings) == 1);
	sibling = siblings[0];
	free(siblings);
	return sibling;
}

TEST(a_sibling_s_registers_are_told_in_a_call_and_after_it)
{
	struct system_call call;
	struct thread sibling;
	struct frozen frozen;
	pid_t pid;

	ASSERT_EQ(0, pipe(wake));
	pid = rig_freeze(fault_beside_reader, &frozen);
	sibling = only_sibling(frozen.in);
	arch.syscall_get(&sibling.regs, &call);
	EXPECT_TRUE(sibling.in_syscall && call.number == SYS_read && call.args[0] == wake[0]);
	EXPECT_EQ(board->values[0], sibling.tid);
	EXPECT_EQ(board->values[1], arch.thread_pointer(&sibling.regs));
	EXPECT_EQ(SIGNAL_BIT(SIGUSR2), sibling.blocked);
	EXPECT_EQ(MARK, vector_in(&sibling));

	/* The call finishes, but the thread gets no further. */
	ASSERT_EQ(1, write(wake[1], "", 1));
	UNTIL(!(sibling = only_sibling(frozen.in)).in_syscall);
	EXPECT_EQ(1, regs_result(&sibling.regs));
	usleep(SETTLE_US);
	EXPECT_EQ(0, board->values[2]);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(MARK, board->values[2]);
}

static void *count_once(void *unused)
{
	board_count();
	return NULL;
}

static void *breed(void *unused)
{
	for (;;)
		pthread_detach(thread_start(count_once, NULL));
	return NULL;
}

static int fault_beside_breeder(void)
{
	thread_start(breed, NULL);
	while (!board->go) {
		for (long start = board->count; board->count < start + 3;)
			;
		if (fault_once())
			return 1;
	}
	return 0;
}

TEST(a_thread_born_during_the_freeze_is_held)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_beside_breeder, &frozen);

	for (int round = 100; round--;) {
		long count = board->count;

		usleep(5000);
		ASSERT_EQ(count, board->count);
		board->go = !round;
		ASSERT_EQ(0, rig_resume(&frozen));
		if (round)
			rig_await(&frozen);
	}
	EXPECT_EQ(0, victim_status(pid));
}

static void *fault_with_the_others(void *barrier)
{
	pthread_barrier_wait(barrier);
	if (!fault_once())
		board_count();
	return NULL;
}

static int fault_all_together(void)
{
	pthread_t threads[FAULTERS];
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, FAULTERS);
	for (int i = 0; i < FAULTERS; i++)
		threads[i] = thread_start(fault_with_the_others, &barrier);
	for (int i = 0; i < FAULTERS; i++)
		pthread_join(threads[i], NULL);
	return board->count != FAULTERS;
}

TEST(threads_that_fault_together_take_turns)
{
	pid_t pid = victim_start(fault_all_together);
	struct frozen frozen, other;

	for (int i = 0; i < FAULTERS; i++) {
		rig_await(&frozen);
		usleep(2000);
		ASSERT_EQ(-EAGAIN, module_next(rig, &other.task));
		ASSERT_EQ(0, rig_resume(&frozen));
	}
	EXPECT_EQ(0, victim_status(pid));
}

TEST(one_decline_ends_threads_that_fault_together)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_all_together, &frozen);

	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status_unfrozen(pid));
}

static void *exit_on_go(void *unused)
{
	board->ready = true;
	UNTIL(board->go);
	_exit(7);
}

static int fault_beside_quitter(void)
{
	thread_start(exit_on_go, NULL);
	UNTIL(board->ready);
	return fault_once();
}

TEST(a_sibling_s_exit_does_not_hide_the_crash)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_beside_quitter, &frozen);

	board->go = true;
	usleep(SETTLE_US);
	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

TEST(sigterm_does_not_hide_the_crash)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_beside_quitter, &frozen);

	kill(pid, SIGTERM);
	usleep(SETTLE_US);
	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

TEST(sigterm_waits_for_a_resume_of_a_single_thread)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_once, &frozen);
	char path[64];

	/* Once it has left its CPU, the kernel does not choose it for a signal. */
	snprintf(path, sizeof(path), "/proc/%d/wchan", pid);
	UNTIL(read_number(path));
	kill(pid, SIGTERM);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(SIGTERM, victim_status(pid));
}

static void *outlive_leader(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	_exit(fault_once());
}

static int fault_without_leader(void)
{
	thread_start(outlive_leader, (void *)pthread_self());
	return syscall(SYS_exit, 0);
}

TEST(a_thread_resumes_after_its_leader_has_exited)
{
	struct thread *siblings;
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_without_leader, &frozen);

	ASSERT_EQ(0, frozen.in->ops->siblings(frozen.in, &siblings));
	EXPECT_GT(frozen.in->ops->spawn(frozen.in), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	free(siblings);
}

RIG_MAIN
