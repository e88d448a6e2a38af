// SPDX-License-Identifier: GPL-2.0-only
/* What never answers holds no task past its deadline, and costs nobody else anything. */
#include <linux/userfaultfd.h>
#include <poll.h>

#include "harness.h"

enum {
	STALLS_PER_USER = 64,
};

static struct frozen frozen;
static char *stalled;

static char *map_stalled_file(void)
{
	char *file = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE, open(STALLED_FILE, O_RDONLY), 0);

	MUST(file != MAP_FAILED);
	return file;
}

static int fault_as_nobody(void)
{
	become_nobody();
	return fault_once();
}

static void *read_stalled(void *unused)
{
	char byte;

	board->values[0] = gettid();
	pread(frozen.fd, &byte, 1, (uintptr_t)stalled);
	return NULL;
}

/* Returns whether the module declined it by itself. */
static bool stall_an_incident(void)
{
	pid_t pid = rig_freeze(fault_as_nobody, &frozen);
	pthread_t reader = thread_start(read_stalled, NULL);
	struct pollfd end = { frozen.fd };
	bool declined;

	UNTIL(board->values[0]);
	/* The kernel worker gets this long to start: after the verdict, it would not. */
	declined = poll(&end, 1, 20) > 0;
	module_decline(frozen.fd);
	pthread_join(reader, NULL);
	module_incident_close(frozen.in);
	MUST(victim_status(pid) == SIGSEGV);
	return declined;
}

TEST(one_user_s_stalled_file_system_leaves_kernel_workers_for_others)
{
	pid_t server = stalled_fs_start(), pid;
	int stalls = 0;

	stalled = map_stalled_file();
	while (!stall_an_incident())
		ASSERT_LT(++stalls, 8 * STALLS_PER_USER);
	EXPECT_GE(stalls, STALLS_PER_USER);

	pid = rig_freeze(fault_once, &frozen);
	EXPECT_GE(frozen.in->ops->open_path(frozen.in, "/", O_PATH), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	stalled_fs_stop(server);
}

static void *map_on_go(void *unused)
{
	board->values[0] = gettid();
	UNTIL(board->go);
	board->values[1] = true;
	return map_anonymous(PAGE, PROT_READ, MAP_PRIVATE);
}

/* From the go on, a page fault would wait for the lock as well. */
static int abort_behind_sibling(void)
{
	pid_t self = getpid();

	thread_start(map_on_go, NULL);
	UNTIL(board->values[0]);
	MUST(!mlockall(MCL_CURRENT));
	board->values[2] = (long)map_stalled_file();
	UNTIL(board->ready);
	return tgkill(self, self, SIGABRT);
}

/* Unlike a fault, this waits for the file with the task's mmap_lock held. */
static void *read_victim(void *pid)
{
	char *path, byte;

	MUST(asprintf(&path, "/proc/%d/mem", *(pid_t *)pid) > 0);
	pread(open(path, O_RDONLY), &byte, 1, board->values[2]);
	free(path);
	return NULL;
}

TEST(a_task_whose_mappings_are_locked_dies_at_its_deadline)
{
	pid_t server = stalled_fs_start(), pid = victim_start(abort_behind_sibling);

	ASSERT_EQ(0, module_set_default_deadline(rig, 100));
	UNTIL(board->values[2]);
	thread_start(read_victim, &pid);
	UNTIL(board->count);
	board->go = true;
	UNTIL(board->values[1] && is_asleep_in(board->values[0], SYS_mmap));
	board->ready = true;
	EXPECT_EQ(SIGABRT, victim_status(pid));
	EXPECT_EQ(0, module_set_default_deadline(rig, PATIENCE_MS));
	stalled_fs_stop(server);
}

static int fault_with_watched_guard(void)
{
	struct uffdio_register range = { { (uintptr_t)stalled, PAGE },
					 UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { UFFD_API, UFFD_FEATURE_EVENT_UNMAP };
	int fd = syscall(SYS_userfaultfd, 0);

	MUST(fd >= 0 && !ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &range));
	return fault_once();
}

TEST(a_guard_that_a_userfaultfd_watches_is_not_lent)
{
	struct patch patch;
	pid_t pid;

	stalled = map_anonymous(PAGE, PROT_NONE, MAP_PRIVATE);
	pid = rig_freeze(fault_with_watched_guard, &frozen);
	rig_patch(frozen.in, &patch);
	patch.loans[patch.loan_count++] = (struct patch_loan){ (uintptr_t)stalled, PAGE };
	EXPECT_EQ(-EEXIST, frozen.in->ops->resume(frozen.in, &patch));
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

RIG_MAIN
