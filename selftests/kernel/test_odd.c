// SPDX-License-Identifier: GPL-2.0-only
/* Tasks and memory of the less usual kinds. */
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/swap.h>
#include <time.h>

#include "harness.h"

enum {
	MARK = 0x5eed5eed,
	CLOCK_OFFSET = 1000000, /* seconds */
	PAGE_LIMIT = 128 * MIB,
};

static struct frozen frozen;
static long *memory;

static long read_word(const long *at)
{
	long word = -1;

	frozen.in->ops->read(frozen.in, (uintptr_t)at, &word, sizeof(word));
	return word;
}

static bool is_swapped(const void *at)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry = 0;

	MUST(pread(fd, &entry, sizeof(entry), (uintptr_t)at / PAGE * sizeof(entry)) > 0);
	close(fd);
	return entry >> 62 & 1;
}

static long *in_file;

static int fault_while_swapped(void)
{
	long *pages[] = { memory, in_file };

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		*pages[i] = MARK;
		UNTIL(!madvise(pages[i], PAGE, MADV_PAGEOUT) && is_swapped(pages[i]));
	}
	return fault_once() || *memory != MARK;
}

TEST(pages_in_swap_are_read_and_not_the_file_that_they_came_from)
{
	pid_t pid;

	ASSERT_EQ(
		0,
		system("modprobe zram && echo 16M >/sys/block/zram0/disksize && mkswap -q /dev/zram0"));
	ASSERT_EQ(0, swapon("/dev/zram0", 0));
	memory = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	in_file = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, open("/bin/dash", O_RDONLY),
		       0);
	pid = rig_freeze(fault_while_swapped, &frozen);
	EXPECT_EQ(MARK, read_word(memory));
	EXPECT_EQ(MARK, read_word(in_file));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(0, swapoff("/dev/zram0"));
}

static int fault_with_huge_page(void)
{
	memory[MIB / sizeof(long)] = MARK;
	return fault_once();
}

static long swap_huge_word(void)
{
	return __atomic_exchange_n(&memory[MIB / sizeof(long)], 0, __ATOMIC_RELAXED);
}

TEST(huge_pages_are_mirrored)
{
	long result;
	pid_t pid;

	write_file("/proc/sys/vm/nr_hugepages", "2");
	memory = map_anonymous(2 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_HUGETLB);
	pid = rig_freeze(fault_with_huge_page, &frozen);
	ASSERT_EQ(0, instance_call(frozen.in, frozen.in->ops->spawn(frozen.in), swap_huge_word,
				   &result));
	EXPECT_EQ(MARK, result);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(MARK, swap_huge_word());
}

TEST(a_hole_among_huge_pages_is_not_filled)
{
	const char *unused = "/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages";
	long before;
	pid_t pid;

	write_file("/proc/sys/vm/nr_hugepages", "2");
	memory = map_anonymous(2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_HUGETLB);
	pid = rig_freeze(fault_once, &frozen);
	before = read_number(unused);
	EXPECT_EQ(0, read_word(memory));
	EXPECT_EQ(before, read_number(unused));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static void ignore(int signo)
{
}

static int fault_with_lost_page(void)
{
	/* Linux 6.12 tells the caller at once. */
	signal(SIGBUS, ignore);
	*memory = MARK;
	board->ready = !madvise(memory, PAGE, MADV_HWPOISON);
	return fault_once();
}

TEST(a_page_that_the_hardware_has_lost_does_not_read_as_zeroes)
{
	pid_t pid;

	memory = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	pid = rig_freeze(fault_with_lost_page, &frozen);
	EXPECT_EQ(board->ready ? -1 : MARK, read_word(memory));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	if (!board->ready)
		SKIP(return, "this kernel cannot lose a page on purpose");
}

TEST(an_incident_copies_no_more_than_its_limit)
{
	struct reprieve_status status;
	size_t at = 0;
	pid_t pid;

	/* One page of a file, many times over, costs the task nothing. */
	memory = map_anonymous(PAGE_LIMIT + MIB, PROT_NONE, MAP_PRIVATE);
	for (int fd = open("/bin/bash", O_RDONLY); at < PAGE_LIMIT + MIB; at += MIB)
		MUST(mmap((char *)memory + at, MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) !=
		     MAP_FAILED);
	pid = rig_freeze(fault_once, &frozen);
	for (at = 0; pread(frozen.fd, &status, 1, (uintptr_t)memory + at) == 1; at += PAGE)
		;
	EXPECT_EQ(PAGE_LIMIT, at);
	ASSERT_EQ(0, module_status(frozen.fd, &status));
	EXPECT_EQ(PAGE_LIMIT / PAGE, status.pages);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long uptime(void)
{
	struct timespec now = {};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static int fault_in_another_time(void)
{
	MUST(!unshare(CLONE_NEWTIME));
	write_file("/proc/self/timens_offsets", "monotonic 1000000 0");
	rig = NULL;
	return victim_status(victim_start(fault_once)) != 0;
}

TEST(an_instance_has_the_task_s_time_namespace)
{
	long before = uptime(), seen;
	pid_t pid;

	if (!vdso_has_clock())
		SKIP(return, "the clock source is not one that the vDSO reads");
	pid = rig_freeze(fault_in_another_time, &frozen);
	ASSERT_EQ(0, instance_call(frozen.in, frozen.in->ops->spawn(frozen.in), uptime, &seen));
	EXPECT_TRUE(before <= seen - CLOCK_OFFSET && seen - CLOCK_OFFSET <= uptime());
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_with_io_uring(void)
{
	struct io_uring_params parameters = { .flags = IORING_SETUP_SQPOLL };
	int ring = syscall(SYS_io_uring_setup, 4, &parameters);

	MUST(ring >= 0);
	board->values[0] = (long)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	return fault_once();
}

TEST(the_kernel_s_own_threads_in_a_process_are_left_alone)
{
	pid_t pid = rig_freeze(fault_with_io_uring, &frozen);

	EXPECT_EQ(0, frozen.task.info.siblings);
	read_word((long *)board->values[0]); /* which may fail, but must not warn */
	EXPECT_GT(frozen.in->ops->spawn(frozen.in), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_in_freezer(void)
{
	enter_cgroup("freezer");
	board->ready = !fault_once();
	return 0;
}

TEST(a_task_whose_cgroup_is_frozen_meanwhile_resumes_on_thawing)
{
	pid_t pid = rig_freeze(fault_in_freezer, &frozen);

	write_file("/sys/fs/cgroup/freezer/cgroup.freeze", "1");
	EXPECT_EQ(0, rig_resume(&frozen));
	usleep(30000);
	EXPECT_FALSE(board->ready);
	write_file("/sys/fs/cgroup/freezer/cgroup.freeze", "0");
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_TRUE(board->ready);
}

static void *exec_soon(void *unused)
{
	board->ready = true;
	execl("/bin/true", "true", NULL);
	return NULL;
}

static int fault_beside_exec(void)
{
	thread_start(exec_soon, NULL);
	while (!board->ready)
		;
	return fault_once() + 1;
}

/* The exec may win, as it may without the module. */
TEST(a_sibling_s_exec_racing_the_fault_leaves_nothing_stuck)
{
	for (int round = 0; round < 20; round++) {
		pid_t pid = victim_start(fault_beside_exec);
		int status, incident;

		while (!waitpid(pid, &status, WNOHANG)) {
			incident = module_next(rig, &frozen.task);
			usleep(round * 500);
			close(incident);
		}
		ASSERT_TRUE(status == 0 || status == SIGSEGV);
	}
}

RIG_MAIN
