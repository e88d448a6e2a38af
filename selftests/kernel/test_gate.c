// SPDX-License-Identifier: GPL-2.0-only
/* Which signals freeze, what the daemon is told, and what it can switch off. */
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/sendfile.h>

#include "harness.h"

static int fault_peculiarly(void)
{
	return fault_peculiar() != ANSWER;
}

static int trap(void)
{
	return fault_illegal() != ANSWER;
}

static int read_past_file(void)
{
	return fault_load(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("", 0), 0)) !=
	       ANSWER;
}

static int raise_abort(void)
{
	return raise(SIGABRT);
}

static int kill_self(void)
{
	return kill(getpid(), SIGSEGV);
}

TEST(each_kind_freezes_and_resumes)
{
	static const struct {
		int (*victim)(void);
		int signo, code;
	} kinds[] = {
		{ fault_once, SIGSEGV, SEGV_MAPERR },
		{ fault_peculiarly, PECULIAR_SIGNAL, PECULIAR_CODE },
		{ trap, SIGILL, ILLEGAL_CODE },
		{ read_past_file, SIGBUS, BUS_ADRERR },
		{ raise_abort, SIGABRT, SI_TKILL },
		{ kill_self, SIGSEGV, SI_USER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct frozen frozen;
		pid_t pid = rig_freeze(kinds[i].victim, &frozen);

		EXPECT_EQ(kinds[i].signo, frozen.in->signo);
		EXPECT_EQ(kinds[i].code, frozen.in->code);
		EXPECT_FALSE(frozen.in->handled || frozen.in->veto || frozen.in->thread.in_syscall);
		EXPECT_EQ(0, rig_resume(&frozen));
		EXPECT_EQ(0, victim_status(pid));
	}
}

static void *kill_process(void *unused)
{
	board->values[0] = gettid();
	kill(getpid(), SIGABRT);
	return NULL;
}

static int kill_from_thread(void)
{
	return pthread_join(thread_start(kill_process, NULL), NULL);
}

TEST(kill_freezes_the_thread_that_sent_it)
{
	for (int i = 0; i < 20; i++) {
		struct frozen frozen;
		pid_t pid = rig_freeze(kill_from_thread, &frozen);

		EXPECT_EQ(board->values[0], frozen.task.info.tid);
		EXPECT_EQ(0, rig_resume(&frozen));
		EXPECT_EQ(0, victim_status(pid));
	}
}

static void *await_go(void *unused)
{
	board->values[0] = gettid();
	UNTIL(board->go);
	return NULL;
}

static int tgkill_sibling(void)
{
	cpu_set_t one = {};
	pthread_t thread;

	/* On another CPU, the sibling could take the signal before the sender has frozen it. */
	CPU_SET(0, &one);
	MUST(!sched_setaffinity(0, sizeof(one), &one));
	thread = thread_start(await_go, NULL);
	UNTIL(board->values[0]);
	pthread_kill(thread, SIGABRT);
	return pthread_join(thread, NULL);
}

TEST(tgkill_freezes_the_sibling_that_it_names)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(tgkill_sibling, &frozen);

	EXPECT_EQ(board->values[0], frozen.task.info.tid);
	board->go = true;
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

TEST(another_process_s_signal_never_freezes)
{
	struct module_event event;

	for (int way = 0; way < 3; way++) {
		pid_t pid = victim_start(pause);

		if (way == 0)
			kill(pid, SIGSEGV);
		else if (way == 1)
			tgkill(pid, pid, SIGSEGV);
		else
			sigqueue(pid, SIGSEGV, (union sigval){});
		EXPECT_EQ(SIGSEGV, victim_status_unfrozen(pid));
		ASSERT_TRUE(rig_event(pid, MODULE_DUMPED, &event));
		EXPECT_FALSE(event.held);
	}
}

TEST(another_process_s_signal_outlives_a_resume)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_once, &frozen);

	kill(pid, SIGSEGV);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(SIGSEGV, victim_status_unfrozen(pid));
}

static int wait_for_own_abort(void)
{
	sigset_t set = { { SIGNAL_BIT(SIGABRT) } };

	sigprocmask(SIG_BLOCK, &set, NULL);
	raise(SIGABRT);
	return sigwaitinfo(&set, NULL) != SIGABRT;
}

TEST(a_masked_signal_that_is_waited_for_does_not_freeze)
{
	EXPECT_EQ(0, victim_status_unfrozen(victim_start(wait_for_own_abort)));
}

/* As musl does. */
static int raise_while_masked(void)
{
	pid_t tid = gettid();
	sigset_t all, old;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	syscall(SYS_tkill, tid, SIGABRT);
	return sigprocmask(SIG_SETMASK, &old, NULL);
}

/* Where it is preempted in between, it dies unfrozen. */
TEST(an_abort_that_is_masked_while_it_is_sent_freezes_at_the_unmasking)
{
	struct frozen frozen;
	int tries = 20;
	pid_t pid;

	do {
		ASSERT_GT(tries--, 0);
		pid = victim_start(raise_while_masked);
	} while (!victim_freezes(pid) && victim_status(pid) == SIGABRT);
	rig_await(&frozen);
	EXPECT_EQ(SIGABRT, frozen.in->signo);
	EXPECT_EQ(0, frozen.in->thread.blocked);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int wait_for_own_aborts(void)
{
	for (int i = 0; i < 100; i++)
		MUST(!wait_for_own_abort());
	board->ready = true;
	while (!board->go)
		;
	return sigprocmask(SIG_SETMASK, &(sigset_t){}, NULL);
}

TEST(an_abort_that_was_waited_for_leaves_nothing_that_another_s_would_meet)
{
	long before = read_number(MODULE_REFERENCES);
	pid_t pid = victim_start(wait_for_own_aborts);

	UNTIL(board->ready);
	EXPECT_LE(read_number(MODULE_REFERENCES), before + 1);
	tgkill(pid, pid, SIGABRT);
	board->go = true;
	EXPECT_EQ(SIGABRT, victim_status_unfrozen(pid));
}

static int outrun_own_timer(void)
{
	struct sigevent notice = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT };
	timer_t timer;

	MUST(!timer_create(CLOCK_PROCESS_CPUTIME_ID, &notice, &timer));
	MUST(!timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1000000 }, NULL));
	while (!board->go)
		;
	return 0;
}

static int write_to_own_pipe(void)
{
	int ends[2];

	MUST(!pipe(ends) && !fcntl(ends[0], F_SETOWN, getpid()) &&
	     !fcntl(ends[0], F_SETSIG, SIGABRT) && !fcntl(ends[0], F_SETFL, O_ASYNC));
	return write(ends[1], "", 1);
}

TEST(a_timer_s_or_a_descriptor_s_signal_does_not_freeze)
{
	EXPECT_EQ(SIGABRT, victim_status_unfrozen(victim_start(outrun_own_timer)));
	EXPECT_EQ(SIGABRT, victim_status_unfrozen(victim_start(write_to_own_pipe)));
}

static int break_own_filter(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	MUST(!seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SYS_getppid, 0) &&
	     !seccomp_load(filter));
	return getppid();
}

static int raise_quit(void)
{
	signal(SIGQUIT, SIG_DFL);
	return raise(SIGQUIT);
}

TEST(seccomp_and_other_kinds_do_not_freeze)
{
	EXPECT_EQ(SIGSYS, victim_status_unfrozen(victim_start(break_own_filter)));
	EXPECT_EQ(SIGQUIT, victim_status_unfrozen(victim_start(raise_quit)));
}

static int fault_traced(void)
{
	return ptrace(PTRACE_TRACEME, 0, 0, 0) || fault_once();
}

static int fault_with_no_room_for_the_handler(void)
{
	stack_t stack = { map_anonymous(MIB, PROT_NONE, MAP_PRIVATE), .ss_size = MIB };

	MUST(!sigaltstack(&stack, NULL));
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = _exit, .sa_flags = SA_ONSTACK },
		  NULL);
	return fault_once();
}

TEST(the_signal_with_which_the_kernel_gives_up_does_not_freeze)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_with_no_room_for_the_handler, &frozen);

	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status_unfrozen(pid));
}

TEST(a_traced_task_does_not_freeze)
{
	pid_t pid = victim_start(fault_traced);
	struct module_event event;

	EXPECT_EQ(W_STOPCODE(SIGSEGV), victim_status(pid));
	ptrace(PTRACE_CONT, pid, 0, SIGSEGV);
	EXPECT_EQ(SIGSEGV, victim_status_unfrozen(pid));
	ASSERT_TRUE(rig_event(pid, MODULE_DUMPED, &event));
	EXPECT_TRUE(event.traced && !event.held);
}

TEST(a_debugger_that_attaches_gets_the_signal)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_once, &frozen);

	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, pid, 0, 0));
	EXPECT_EQ(-EPERM, rig_resume(&frozen));
	EXPECT_EQ(W_STOPCODE(SIGSEGV), victim_status(pid));
	kill(pid, SIGKILL);
}

static int fault_in_vfork_child(void)
{
	static char stack[16 * PAGE] __attribute__((aligned(16)));
	int (*child)(void *) = (void *)fault_once;

	return victim_status(clone(child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
				   NULL)) != SIGSEGV;
}

static int fault_as_32_bit(void)
{
	fault_in_32_bit_mode();
	return 1;
}

static void copy_shell(const char *path, mode_t mode)
{
	int from = open("/bin/dash", O_RDONLY), to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);

	MUST(sendfile(to, from, NULL, 16 * MIB) > 0 && !fchmod(to, mode));
	close(from);
	close(to);
}

static int fault_set_id(void)
{
	copy_shell("/tmp/set-id", 04755);
	become_nobody();
	return execl("/tmp/set-id", "sh", "-c", "kill -SEGV $$", NULL);
}

TEST(barred_tasks_are_told_and_never_resumed)
{
	static const struct {
		int (*victim)(void);
		int flag, status;
	} kinds[] = {
		{ fault_in_vfork_child, REPRIEVE_VFORK, 0 },
		{ fault_as_32_bit, REPRIEVE_FOREIGN, SIGSEGV },
		{ fault_set_id, REPRIEVE_SETID, SIGSEGV },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct frozen frozen;
		pid_t pid = rig_freeze(kinds[i].victim, &frozen);

		EXPECT_EQ(kinds[i].flag, frozen.task.info.flags & REPRIEVE_BARRED);
		EXPECT_NE(NULL, frozen.in->veto);
		EXPECT_EQ(-EPERM, rig_resume(&frozen));
		EXPECT_EQ(kinds[i].status, victim_status(pid));
	}
}

static int fault_as_a_server(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	enter_cgroup("a server");
	set_limit(RLIMIT_CORE, 12345);
	prctl(PR_SET_NAME, "odd\nname");
	become_nobody();
	return seccomp_load(filter) || fault_once();
}

TEST(the_task_is_described)
{
	struct frozen frozen;
	const struct reprieve_info *info = &frozen.task.info;
	pid_t pid = rig_freeze(fault_as_a_server, &frozen);
	char exe[PATH_MAX];
	struct stat status;

	EXPECT_TRUE(info->pid == pid && info->tid == pid && info->parent == getpid());
	EXPECT_TRUE(info->uid == NOBODY && info->euid == NOBODY && info->gid == NOBODY);
	EXPECT_EQ(REPRIEVE_SECCOMP, info->flags); /* neither dumpable nor set-id */
	EXPECT_EQ(12345, info->core_limit);
	EXPECT_EQ((uintptr_t)BAD_ADDRESS, info->address);
	EXPECT_EQ((uintptr_t)fault_load, regs_pc(&frozen.in->thread.regs));
	EXPECT_STREQ("odd\nname", info->comm);
	EXPECT_STREQ("/a server", frozen.task.names.cgroup);
	ASSERT_EQ(0, stat("/sys/fs/cgroup/a server", &status));
	EXPECT_EQ(status.st_ino, info->cgroup_id);
	EXPECT_STREQ(realpath("/proc/self/exe", exe), frozen.task.names.exe);
	ASSERT_EQ(0, stat(exe, &status));
	EXPECT_TRUE(status.st_dev == info->exe_device && status.st_ino == info->exe_inode);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_after_upgrade(void)
{
	copy_shell("/tmp/old", 0755);
	return execl("/tmp/old", "sh", "-c", "rm /tmp/old; kill -SEGV $$", NULL);
}

TEST(a_deleted_executable_keeps_its_name)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_after_upgrade, &frozen);

	EXPECT_STREQ("/tmp/old", frozen.task.names.exe);
	EXPECT_EQ(REPRIEVE_DUMPABLE | REPRIEVE_EXE_DELETED, frozen.task.info.flags);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int container_init(void)
{
	/* An init is immune to signals from within that it does not handle. */
	return fault_once() || kill(getpid(), SIGTERM) || victim_start(pause) != 2;
}

static int fault_in_container(void)
{
	MUST(!unshare(CLONE_NEWPID | CLONE_NEWUSER));
	write_file("/proc/self/uid_map", "1000 0 1");
	rig = NULL;
	return victim_status(victim_start(container_init)) != 0;
}

TEST(a_container_s_init_resumes_with_its_protection_and_no_pid_used)
{
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_in_container, &frozen);

	EXPECT_TRUE(frozen.in->pid == 1 && frozen.in->thread.tid == 1 && frozen.in->parent == 0);
	EXPECT_TRUE(frozen.in->uid == 1000 && frozen.task.info.uid == 0);
	EXPECT_EQ(pid, frozen.task.info.parent);
	EXPECT_GT(frozen.in->ops->spawn(frozen.in), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static const char *cgroup;

static int fault_in_cgroup(void)
{
	enter_cgroup(cgroup);
	return fault_once();
}

static bool freezes_in(const char *name)
{
	struct frozen frozen;
	int status;
	pid_t pid;

	cgroup = name;
	pid = victim_start(fault_in_cgroup);
	while (!waitpid(pid, &status, WNOHANG)) {
		frozen.fd = module_next(rig, &frozen.task);
		if (frozen.fd >= 0 && !module_incident_open(frozen.fd, &frozen.in))
			rig_resume(&frozen);
		usleep(1000);
	}
	return !status;
}

TEST(only_watched_cgroups_and_their_descendants_freeze)
{
	struct module_event event;
	pid_t pid;

	mkdir("/sys/fs/cgroup/in", 0755);
	ASSERT_EQ(0, module_watch(rig, (const char *[]){ "/in/" }, 1));
	EXPECT_TRUE(freezes_in("in/deeper"));
	EXPECT_FALSE(freezes_in("out"));
	pid = victim_start(fault_in_cgroup);
	victim_status(pid);
	EXPECT_FALSE(rig_event(pid, MODULE_DUMPED, &event));

	ASSERT_EQ(0, module_watch(rig, (const char *[]){ "/out/not/yet" }, 1));
	EXPECT_FALSE(freezes_in("in/deeper"));
	EXPECT_TRUE(freezes_in("out/not"));

	ASSERT_EQ(0, module_watch(rig, NULL, 0));
	EXPECT_FALSE(freezes_in("out/not"));
	ASSERT_EQ(0, module_watch(rig, (const char *[]){ "/" }, 1));
	EXPECT_TRUE(freezes_in("in/deeper"));
}

static void repair(int signo, siginfo_t *info, void *context)
{
	mprotect((void *)page_of((uintptr_t)info->si_addr), PAGE, PROT_READ);
}

static void give_up(int signo)
{
	_exit(3);
}

static int fault_on_purpose(void)
{
	char *pages = map_anonymous(100 * PAGE, PROT_NONE, MAP_PRIVATE);

	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = repair, .sa_flags = SA_SIGINFO },
		  NULL);
	for (int i = 0; i < 100; i++)
		board->count += 1 + fault_load(pages + i * PAGE);
	signal(SIGSEGV, give_up);
	return fault_once();
}

TEST(a_trusted_handler_is_not_asked_about_until_it_is_replaced)
{
	struct module_event event;
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_on_purpose, &frozen);

	EXPECT_TRUE(frozen.in->handled && !frozen.task.trusted);
	EXPECT_EQ(0, module_trust(rig, &frozen.task.info));
	module_incident_close(frozen.in);

	rig_await(&frozen);
	EXPECT_EQ(100, board->count);
	EXPECT_EQ((uintptr_t)give_up, frozen.task.info.handler);
	EXPECT_TRUE(frozen.task.trusted);
	ASSERT_TRUE(rig_event(pid, MODULE_HANDLED, &event));
	EXPECT_TRUE(event.signo == SIGSEGV && event.code == SEGV_ACCERR);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_and_exit(void)
{
	thread_start(await_go, NULL);
	return fault_once() + 7;
}

TEST(the_fate_of_a_frozen_process_is_told)
{
	struct module_event event;
	struct frozen frozen;
	pid_t pid = rig_freeze(fault_and_exit, &frozen);

	EXPECT_EQ(0, rig_resume(&frozen));
	victim_status(pid);
	ASSERT_TRUE(rig_event(pid, MODULE_EXITED, &event));
	EXPECT_EQ(W_EXITCODE(7, 0), event.status);
	EXPECT_EQ(frozen.task.info.start_ns, event.start_ns);

	mkdir("/sys/fs/cgroup/a.slice", 0755);
	cgroup = "a.slice/b.service";
	pid = rig_freeze(fault_in_cgroup, &frozen);
	module_incident_close(frozen.in);
	victim_status(pid);
	ASSERT_TRUE(rig_event(pid, MODULE_DUMPED, &event));
	EXPECT_TRUE(event.held && event.signo == SIGSEGV && event.code == SEGV_MAPERR);
	EXPECT_STREQ("/a.slice/b.service", event.cgroup);
}

TEST(the_off_switch_declines_what_is_pending_and_what_follows)
{
	struct frozen frozen;
	pid_t taken = rig_freeze(fault_once, &frozen), untaken = victim_start(fault_once);

	ASSERT_EQ(1, poll(&(struct pollfd){ module_incident_fd(rig), POLLIN }, 1, PATIENCE_MS));
	ASSERT_EQ(0, module_set_off(true));
	EXPECT_EQ(1, module_is_off());
	EXPECT_EQ(SIGSEGV, victim_status(taken));
	EXPECT_EQ(SIGSEGV, victim_status(untaken));
	EXPECT_EQ(-ESRCH, rig_resume(&frozen));
	EXPECT_EQ(SIGSEGV, victim_status_unfrozen(victim_start(fault_once)));
	ASSERT_EQ(0, module_set_off(false));
	EXPECT_TRUE(freezes_in("on-again"));
}

TEST(the_device_has_one_daemon_of_its_own_version)
{
	struct reprieve_arm arm = { REPRIEVE_INTERFACE, -1, 1000, 1 };
	int device = open("/dev/reprieve", O_RDWR);

	EXPECT_EQ(0, module_check());
	EXPECT_TRUE(ioctl(device, REPRIEVE_ARM, &arm) && errno == EBUSY);
	EXPECT_TRUE(ioctl(device, REPRIEVE_NEXT) && errno == ENOTCONN);
	arm.interface++;
	EXPECT_TRUE(ioctl(module_incident_fd(rig), REPRIEVE_ARM, &arm) && errno == EPROTO);
	become_nobody();
	EXPECT_EQ(-1, open("/dev/reprieve", O_RDWR));
}

RIG_MAIN
