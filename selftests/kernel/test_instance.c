// SPDX-License-Identifier: GPL-2.0-only
/* An instance behaves as the task would, and nothing that it does is seen outside. */
#include <sched.h>
#include <seccomp.h>
#include <sys/shm.h>
#include <time.h>

#include "harness.h"

enum {
	MARK = 0x5eed5eed,
};

static struct frozen frozen;
static volatile long in_data = 1, *in_heap, *in_shared, *in_file, *in_sysv, *unforked, *wiped;
static const void *target;

static pid_t spawn(void)
{
	pid_t instance = frozen.in->ops->spawn(frozen.in);

	errno = -instance;
	MUST(instance > 0);
	return instance;
}

/* In a fresh instance. */
static long try(long (*function)(void))
{
	pid_t instance = spawn();
	long result;
	int signo = instance_call(frozen.in, instance, function, &result);

	if (signo)
		errx(99, "the trial ended with signal %d", signo);
	frozen.in->ops->discard(frozen.in, instance);
	return result;
}

static siginfo_t try_to_fault(long (*function)(void))
{
	pid_t instance = spawn();
	siginfo_t info = {};
	long result;

	if (instance_call(frozen.in, instance, function, &result))
		ptrace(PTRACE_GETSIGINFO, instance, 0, &info);
	frozen.in->ops->discard(frozen.in, instance);
	return info;
}

static unsigned int pages_copied(void)
{
	struct reprieve_status status;

	MUST(!module_status(frozen.fd, &status));
	return status.pages;
}

static void *map_file(size_t file_size, size_t size, int flags)
{
	int fd = mkstemp((char[]){ "/tmp/mapped-XXXXXX" });

	MUST(!ftruncate(fd, file_size));
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static long sum_and_spoil(void)
{
	volatile long *all[] = { &in_data, in_heap, in_shared, in_file, in_sysv, unforked, wiped };
	long sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		sum += *all[i];
		*all[i] = 0;
	}
	return sum;
}

static int fault_with_every_memory(void)
{
	in_data = *(in_heap = malloc(8)) = 2;
	*(in_shared = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_SHARED)) = 2;
	*(in_file = map_file(PAGE, PAGE, MAP_SHARED)) = 2;
	*(in_sysv = shmat(shmget(IPC_PRIVATE, PAGE, 0600), NULL, 0)) = 2;
	*(unforked = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE)) = 2;
	*(wiped = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE)) = 2;
	madvise((void *)unforked, PAGE, MADV_DONTFORK);
	madvise((void *)wiped, PAGE, MADV_WIPEONFORK);
	return fault_once() || sum_and_spoil() != 14 || waitpid(-1, NULL, __WALL | WNOHANG) != -1;
}

TEST(writes_reach_neither_the_task_nor_the_next_instance)
{
	pid_t pid = rig_freeze(fault_with_every_memory, &frozen);

	EXPECT_EQ(14, try(sum_and_spoil));
	EXPECT_EQ(14, try(sum_and_spoil));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static char *spare;

static void ignore(int signo)
{
}

/* Returns a digest of what it found, and then changes all of it. */
static long rearrange(void)
{
	long digest = (long)sbrk(0) + spare[0] + spare[PAGE] + spare[2 * PAGE];
	stack_t stack = { spare, 0, 16 * PAGE }, old;

	digest += syscall(SYS_brk, 0);
	sbrk(MIB);
	digest += (long)map_anonymous(MIB, PROT_READ, MAP_PRIVATE);
	digest += munmap(spare, PAGE) + mprotect(spare + PAGE, PAGE, PROT_NONE);
	mremap(spare + 3 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, spare + 2 * PAGE);
	digest += (long)signal(SIGUSR1, SIG_IGN) + sigaltstack(&stack, &old);
	return digest + old.ss_size;
}

static int fault_and_rearrange(void)
{
	spare = map_anonymous(4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	for (int i = 0; i < 4; i++)
		spare[i * PAGE] = 1 << i;
	signal(SIGUSR1, ignore);
	fault_once();
	board->values[0] = rearrange();
	return 0;
}

TEST(memory_and_signal_calls_answer_as_in_the_task_each_time)
{
	pid_t pid = rig_freeze(fault_and_rearrange, &frozen);
	long first = try(rearrange);

	EXPECT_EQ(first, try(rearrange));
	EXPECT_EQ(first, try(rearrange));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(board->values[0], first);
}

static long load_target(void)
{
	return fault_load(target);
}

static int fault_at_target(void)
{
	return load_target() != ANSWER;
}

static long recurse(void)
{
	volatile char *frame = __builtin_frame_address(0);

	for (;; frame -= 512)
		fault_load((void *)page_of((uintptr_t)frame));
	return 0;
}

static int overflow(void)
{
	set_limit(RLIMIT_STACK, MIB);
	return recurse();
}

static void expect_same_fault(struct __test_metadata *_metadata, long (*function)(void))
{
	siginfo_t info = try_to_fault(function);

	EXPECT_EQ(frozen.in->signo, info.si_signo);
	EXPECT_EQ(frozen.in->code, info.si_code);
	EXPECT_EQ(frozen.in->address, (uintptr_t)info.si_addr);
}

TEST(a_bad_access_faults_as_in_the_task)
{
	const void *targets[] = {
		BAD_ADDRESS,
		map_anonymous(PAGE, PROT_NONE, MAP_PRIVATE),
		map_file(PAGE, 2 * PAGE, MAP_SHARED) + PAGE,
		map_file(PAGE, 2 * PAGE, MAP_PRIVATE) + PAGE,
		(void *)(1UL << 54),
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		char byte;
		pid_t pid;

		target = targets[i];
		pid = rig_freeze(fault_at_target, &frozen);
		expect_same_fault(_metadata, load_target);
		EXPECT_EQ(0, frozen.in->ops->read(frozen.in, (uintptr_t)target, &byte, 1));
		EXPECT_EQ(0, rig_resume(&frozen));
		EXPECT_EQ(0, victim_status(pid));
	}
}

static int fault_then_overflow(void)
{
	set_limit(RLIMIT_STACK, MIB);
	return fault_once() || recurse();
}

TEST(the_stack_ends_where_the_task_s_does)
{
	pid_t pid = rig_freeze(overflow, &frozen);
	siginfo_t info;

	expect_same_fault(_metadata, recurse);
	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status(pid));

	pid = rig_freeze(fault_then_overflow, &frozen);
	info = try_to_fault(recurse);
	EXPECT_EQ(info.si_addr, try_to_fault(recurse).si_addr);
	ASSERT_EQ(0, rig_resume(&frozen));
	rig_await(&frozen);
	EXPECT_EQ(frozen.in->address, (uintptr_t)info.si_addr);
	module_incident_close(frozen.in);
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

static char altstack[16 * PAGE];

static void stay_in_handler(int signo)
{
	fault_illegal();
}

static int fault_with_handler(void)
{
	struct sigaction action = { .sa_handler = stay_in_handler, .sa_flags = SA_ONSTACK };

	sigaltstack(&(stack_t){ altstack, 0, sizeof(altstack) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	return fault_with_vector(MARK) != MARK;
}

TEST(it_has_the_handlers_the_alternate_stack_and_the_vector_registers)
{
	pid_t pid = rig_freeze(fault_with_handler, &frozen), instance;
	struct regs regs = frozen.in->thread.regs;

	EXPECT_EQ(MARK, vector_in(&frozen.in->thread));
	EXPECT_EQ(MARK, try(vector_value));
	instance = spawn();
	ASSERT_EQ(0, tracee_set_regs(instance, &regs));
	ptrace(PTRACE_CONT, instance, 0, SIGSEGV);
	EXPECT_EQ(W_STOPCODE(SIGILL), victim_status(instance));
	ASSERT_EQ(0, tracee_get_regs(instance, &regs));
	EXPECT_LT(regs_sp(&regs) - (uintptr_t)altstack, sizeof(altstack));
	frozen.in->ops->discard(frozen.in, instance);
	EXPECT_EQ(MARK, try(vector_value));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static void move_to_cpu(pid_t pid, int cpu)
{
	cpu_set_t one = {};

	CPU_SET(cpu, &one);
	MUST(!sched_setaffinity(pid, sizeof(one), &one));
}

/* It is made anew on one CPU, while another still holds the registers of its last trial. */
TEST(it_has_the_vector_registers_whichever_cpu_it_runs_on)
{
	pid_t pid = rig_freeze(fault_with_handler, &frozen);
	long result;

	move_to_cpu(0, 0);
	for (int round = 0; round < 5; round++) {
		pid_t instance = spawn();

		move_to_cpu(instance, 1);
		ASSERT_EQ(0, instance_call(frozen.in, instance, vector_take, &result));
		EXPECT_EQ(MARK, result);
		move_to_cpu(instance, 0);
		frozen.in->ops->discard(frozen.in, instance);
	}
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long fine_clock(void)
{
	struct timespec now = {};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long coarse_clock(void)
{
	return time(NULL);
}

TEST(the_vdso_tells_the_time)
{
	long began = coarse_clock(), before, seen;
	pid_t pid;

	if (!vdso_has_clock())
		SKIP(return, "the clock source is not one that the vDSO reads");
	pid = rig_freeze(fault_once, &frozen);
	seen = try(coarse_clock);
	EXPECT_TRUE(began <= seen && seen <= coarse_clock());
	before = fine_clock();
	seen = try(fine_clock);
	EXPECT_TRUE(before <= seen && seen <= fine_clock());
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long reach_out(void)
{
	return mkdir("/tmp/reached", 0755) == -1 && errno == ENOSYS &&
	       mmap(NULL, PAGE, PROT_READ, MAP_SHARED, 0, 0) == MAP_FAILED && errno == ENOSYS;
}

TEST(it_has_no_system_calls_and_no_descriptors)
{
	pid_t pid = rig_freeze(fault_once, &frozen), instance;
	char path[64];

	EXPECT_EQ(1, try(reach_out));
	instance = spawn();
	for (int fd = 0; fd <= frozen.fd; fd++) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", instance, fd);
		EXPECT_EQ(-1, access(path, F_OK));
	}
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_TRUE(wait(NULL) == -1 && errno == ECHILD);
}

static long get_data(void)
{
	return in_data;
}

TEST(the_next_instance_is_sound_however_the_last_was_left)
{
	pid_t pid = rig_freeze(fault_once, &frozen), instance;
	struct regs regs = frozen.in->thread.regs;

	instance = spawn();
	prepare_call(&regs, reach_out);
	ASSERT_EQ(0, tracee_set_regs(instance, &regs));
	ptrace(PTRACE_SYSEMU, instance, 0, 0);
	EXPECT_EQ(W_STOPCODE(SYSCALL_STOP), victim_status(instance));
	kill(instance, SIGUSR1);
	kill(instance, SIGSTOP);
	frozen.in->ops->discard(frozen.in, instance);
	EXPECT_EQ(1, try(get_data));
	EXPECT_EQ(instance, spawn());

	for (int reaped = 0; reaped < 2; reaped++) {
		kill(instance, SIGKILL);
		if (reaped)
			victim_status(instance);
		frozen.in->ops->discard(frozen.in, instance);
		EXPECT_EQ(1, try(get_data));
		instance = spawn();
	}
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long spin(void)
{
	while (in_data)
		;
	return 0;
}

TEST(a_trial_ends_with_its_incident)
{
	pid_t pid = rig_freeze(fault_once, &frozen), instance = spawn();
	struct regs regs = frozen.in->thread.regs;

	prepare_call(&regs, spin);
	ASSERT_EQ(0, tracee_set_regs(instance, &regs));
	ptrace(PTRACE_CONT, instance, 0, 0);
	ASSERT_EQ(0, module_set_deadline(frozen.fd, 0));
	EXPECT_EQ(SIGSEGV, victim_status(pid));
	EXPECT_EQ(SIGKILL, victim_status(instance));
	EXPECT_EQ(-ESRCH, frozen.in->ops->spawn(frozen.in));
}

TEST(an_instance_that_dies_leaves_no_core_and_no_event)
{
	pid_t pid = rig_freeze(fault_once, &frozen), instance;
	struct module_event event;

	write_file("/proc/sys/kernel/core_pattern", "|/bin/true");
	instance = spawn();
	ptrace(PTRACE_CONT, instance, 0, SIGSEGV);
	EXPECT_EQ(SIGSEGV, victim_status(instance));
	write_file("/proc/sys/kernel/core_pattern", "core");
	EXPECT_FALSE(rig_event(instance, MODULE_DUMPED, &event));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long read_holes(void)
{
	long sum = 0;

	for (size_t at = 0; at < 16 * MIB; at += PAGE)
		sum += in_shared[at / sizeof(long)] + in_heap[at / sizeof(long)];
	return sum;
}

static int fault_at_own_limits(void)
{
	enter_cgroup("limited");
	in_shared = map_anonymous(1024 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED);
	in_heap = map_anonymous(1024 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	madvise((void *)in_heap, 1024 * MIB, MADV_NOHUGEPAGE);
	memset((char *)in_heap + 16 * MIB, 1, 16 * MIB);
	write_file("/sys/fs/cgroup/limited/pids.max", "1");
	write_file("/sys/fs/cgroup/limited/memory.max", "20M");
	return fault_once();
}

TEST(the_task_pays_for_no_trial_and_nothing_is_copied_unread)
{
	pid_t pid = rig_freeze(fault_at_own_limits, &frozen);
	long charged = read_number("/sys/fs/cgroup/limited/memory.current");

	EXPECT_EQ(0, try(read_holes));
	EXPECT_LT(pages_copied(), 16);
	EXPECT_LE(read_number("/sys/fs/cgroup/limited/memory.current"), charged);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long allocate_past_limit(void)
{
	return syscall(SYS_mmap, 0, 32 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) > 0 &&
	       syscall(SYS_mmap, 0, 64 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) < 0;
}

static int fault_when_large(void)
{
	map_anonymous(1024 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	return fault_once();
}

TEST(the_worker_s_limit_bounds_what_a_trial_adds)
{
	pid_t pid = rig_freeze(fault_when_large, &frozen);

	set_limit(RLIMIT_DATA, 64 * MIB);
	EXPECT_EQ(1, try(allocate_past_limit));
	EXPECT_EQ(1, try(allocate_past_limit));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_with_userfaultfd(void)
{
	target = map_unserved_page();
	return fault_once();
}

TEST(a_userfaultfd_is_not_asked)
{
	pid_t pid = rig_freeze(fault_with_userfaultfd, &frozen);

	EXPECT_EQ(SIGBUS, try_to_fault(load_target).si_signo);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_with_stalled_file(void)
{
	set_limit(RLIMIT_CORE, RLIM_INFINITY);
	MUST(!chdir("/tmp"));
	return fault_once();
}

static void *expire_once_stalled(void *unused)
{
	UNTIL(board->count);
	MUST(!module_set_deadline(frozen.fd, 0));
	return NULL;
}

TEST(a_stalled_file_system_holds_neither_the_task_nor_the_worker)
{
	pid_t server = stalled_fs_start();
	/* Not from its start, where the core dump itself would look for an ELF header. */
	char *file = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE, open(STALLED_FILE, O_RDONLY), PAGE);

	ASSERT_NE(MAP_FAILED, file);
	ASSERT_EQ(0, module_worker_prepare());
	for (int way = 0; way < 3; way++) {
		pthread_t thread;
		long word;
		pid_t pid;

		target = file + way * MIB / 2;
		pid = rig_freeze(fault_with_stalled_file, &frozen);
		thread = thread_start(expire_once_stalled, NULL);
		if (way == 0)
			EXPECT_NE(0, instance_call(frozen.in, spawn(), load_target, &word));
		if (way == 1)
			EXPECT_EQ(-ESRCH,
				  frozen.in->ops->read(frozen.in, (uintptr_t)target, &word, 8));
		if (way == 2)
			EXPECT_EQ(-ESRCH,
				  frozen.in->ops->open_path(frozen.in, STALLED_LOOKUP, O_PATH));
		EXPECT_EQ(SIGSEGV | WCOREFLAG, victim_status(pid));
		pthread_join(thread, NULL);
		module_incident_close(frozen.in);
	}
	stalled_fs_stop(server);
}

static int confined_worker(void)
{
	static const int others[] = { SYS_write, SYS_getrandom };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

	become_nobody();
	MUST(!unshare(CLONE_NEWUSER));
	for (const char *const *name = module_worker_syscalls; *name; name++)
		MUST(!seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*name),
				       0));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		MUST(!seccomp_rule_add(filter, SCMP_ACT_ALLOW, others[i], 0));
	MUST(!seccomp_load(filter) && !module_worker_prepare());
	return try(get_data) != 1 || rig_resume(&frozen);
}

TEST(a_worker_needs_no_privileges_even_under_yama)
{
	pid_t pid = rig_freeze(fault_once, &frozen);

	write_file("/proc/sys/kernel/yama/ptrace_scope", "2");
	EXPECT_EQ(0, victim_status(victim_start(confined_worker)));
	write_file("/proc/sys/kernel/yama/ptrace_scope", "0");
	module_incident_close(frozen.in);
	EXPECT_EQ(0, victim_status(pid));
}

TEST(only_the_caller_s_own_tracee_becomes_an_instance)
{
	pid_t bystander = victim_start(pause), pid = rig_freeze(fault_once, &frozen);
	const pid_t others[] = { bystander, pid, getpid(), 1, 0, -1 };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		EXPECT_TRUE(ioctl(frozen.fd, REPRIEVE_INSTANCE, others[i]) && errno == EPERM);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

RIG_MAIN
