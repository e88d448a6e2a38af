// SPDX-License-Identifier: GPL-2.0-only
/* What a worker learns of the task's memory, mappings, descriptors and files. */
#include <sys/auxv.h>

#include "harness.h"

enum {
	MANY = 2000,
	HIGH_FD = 700,
};

static struct frozen frozen;
static char *memory;

static struct mapping mapping_at(const void *pointer)
{
	struct mapping *list, found = {};
	int count = frozen.in->ops->mappings(frozen.in, &list);

	MUST(count > 0);
	for (int i = 0; i < count; i++) {
		MUST(!i || list[i - 1].end <= list[i].start);
		if (list[i].start <= (uintptr_t)pointer && (uintptr_t)pointer < list[i].end)
			found = list[i];
	}
	free(list);
	return found;
}

/* Takes over @fd. */
static bool holds(int fd, const char *text)
{
	char found[64] = "";
	bool same = pread(fd, found, strlen(text), 0) > 0 && !strcmp(found, text);

	close(fd);
	return same;
}

TEST(memory_is_read_up_to_the_first_page_that_fails)
{
	static char copy[8 * PAGE];
	pid_t pid;

	memory = map_anonymous(4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	memset(memory, 'a', PAGE);
	memset(memory + 2 * PAGE, 'c', 2 * PAGE);
	mprotect(memory + 3 * PAGE, PAGE, PROT_NONE);
	pid = rig_freeze(fault_once, &frozen);
	EXPECT_EQ(3 * PAGE - 5,
		  frozen.in->ops->read(frozen.in, (uintptr_t)memory + 5, copy, sizeof(copy)));
	EXPECT_EQ(0, memcmp(copy, memory + 5, 3 * PAGE - 5));
	EXPECT_EQ(0, frozen.in->ops->read(frozen.in, -PAGE, copy, 8));

	frozen.in->ops->release(frozen.in);
	EXPECT_EQ(-ESRCH, frozen.in->ops->read(frozen.in, (uintptr_t)memory, copy, 8));
	EXPECT_EQ(-ESRCH, frozen.in->ops->borrow(frozen.in, 0));
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

TEST(a_file_s_pages_are_read_whether_cached_mapped_or_neither)
{
	int fd = open("/bin/bash", O_RDONLY);
	char seen[PAGE], expected[PAGE];
	pid_t pid;

	memory = mmap(NULL, 64 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
	pid = rig_freeze(fault_once, &frozen);
	for (size_t at = 0; at < 64 * PAGE; at += PAGE) {
		ASSERT_EQ(PAGE,
			  frozen.in->ops->read(frozen.in, (uintptr_t)memory + at, seen, PAGE));
		ASSERT_EQ(PAGE, pread(fd, expected, PAGE, at));
		ASSERT_EQ(0, memcmp(seen, expected, PAGE));
	}
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

TEST(mappings_are_listed_with_their_kinds)
{
	int fd = open("/bin/dash", O_RDONLY);
	void *file = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 2 * PAGE);
	pid_t pid;

	memory = map_anonymous(MANY * PAGE, PROT_READ, MAP_PRIVATE);
	for (int i = 1; i < MANY; i += 2)
		madvise(memory + i * PAGE, PAGE, MADV_DONTDUMP);
	pid = rig_freeze(fault_once, &frozen);
	EXPECT_EQ(0, mapping_at(memory + 2 * PAGE).flags);
	EXPECT_EQ(MAPPING_NODUMP, mapping_at(memory + 3 * PAGE).flags);
	EXPECT_EQ(MAPPING_STACK, mapping_at(&pid).flags);
	EXPECT_EQ(MAPPING_VDSO, mapping_at((void *)getauxval(AT_SYSINFO_EHDR)).flags);
	EXPECT_EQ(MAPPING_FILE | MAPPING_SHARED | MAPPING_NODUMP, mapping_at(board).flags);
	EXPECT_EQ(MAPPING_FILE, mapping_at(file).flags);
	EXPECT_EQ(2 * PAGE, mapping_at(file).offset);
	EXPECT_EQ(PROT_READ | PROT_EXEC, mapping_at(fault_once).prot);
	EXPECT_EQ(mapping_at("a constant").inode, mapping_at(fault_once).inode);
	EXPECT_NE(mapping_at(file).inode, mapping_at(fault_once).inode);
	EXPECT_GT(frozen.in->ops->spawn(frozen.in), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

TEST(the_very_file_of_some_code_is_opened_and_no_other)
{
	struct mapping code, data;
	pid_t pid;
	int fd;

	write_file("/tmp/library", "old");
	fd = open("/tmp/library", O_RDONLY);
	ASSERT_EQ(0, fchmod(fd, 0600));
	code.start = (uintptr_t)mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	data.start = (uintptr_t)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
	unlink("/tmp/library");
	write_file("/tmp/library", "new");
	pid = rig_freeze(fault_once, &frozen);
	become_nobody();
	EXPECT_TRUE(holds(frozen.in->ops->open_code(frozen.in, &code), "old"));
	EXPECT_EQ(-ENOENT, frozen.in->ops->open_code(frozen.in, &data));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_with_descriptors(void)
{
	int fd;

	write_file("/tmp/borrowed", "borrowed");
	close_range(3, ~0U, 0);
	fd = open("/tmp/borrowed", O_RDONLY);
	MUST(lseek(fd, 3, SEEK_SET) == 3 && dup2(fd, HIGH_FD) == HIGH_FD && !close(fd));
	return fault_once() || lseek(HIGH_FD, 0, SEEK_CUR) != 3;
}

TEST(descriptors_are_listed_and_lent)
{
	pid_t pid = rig_freeze(fault_with_descriptors, &frozen);
	int *list, fd;

	become_nobody();
	ASSERT_EQ(4, frozen.in->ops->descriptors(frozen.in, &list));
	EXPECT_TRUE(list[0] == 0 && list[2] == 2 && list[3] == HIGH_FD);
	fd = frozen.in->ops->borrow(frozen.in, HIGH_FD);
	EXPECT_EQ(3, lseek(fd, 0, SEEK_CUR));
	EXPECT_TRUE(holds(fd, "borrowed"));
	EXPECT_EQ(-EBADF, frozen.in->ops->borrow(frozen.in, 3));
	EXPECT_EQ(-EBADF, frozen.in->ops->borrow(frozen.in, HIGH_FD + 1));
	EXPECT_EQ(-EBADF, frozen.in->ops->borrow(frozen.in, -1));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	free(list);
}

static int fault_in_jail(void)
{
	MUST(!mkdir("/tmp/jail", 0755) && !chroot("/tmp/jail"));
	MUST(!mkdir("/closed", 0700) && !mkdir("/closed/here", 0755) && !chdir("/closed/here"));
	write_file("/top", "top");
	write_file("near", "near");
	write_file("secret", "secret");
	MUST(!chmod("secret", 0600) && !symlink("/../top", "link") && !mkfifo("fifo", 0666));
	become_nobody();
	return fault_once();
}

static int open_there(const char *path, int flags)
{
	return frozen.in->ops->open_path(frozen.in, path, flags);
}

static mode_t kind_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_mode & S_IFMT;
}

TEST(paths_are_opened_with_the_task_s_root_folder_and_rights)
{
	pid_t pid = rig_freeze(fault_in_jail, &frozen);

	EXPECT_TRUE(holds(open_there("/top", O_RDONLY), "top"));
	EXPECT_TRUE(holds(open_there("near", O_RDONLY), "near"));
	EXPECT_TRUE(holds(open_there("link", O_RDONLY), "top"));
	EXPECT_EQ(-EACCES, open_there("/closed/here/near", O_RDONLY));
	EXPECT_EQ(-EACCES, open_there("secret", O_RDONLY));
	EXPECT_EQ(-ENOENT, open_there("/../../etc/passwd", O_RDONLY));
	EXPECT_EQ(-ENOENT, open_there("", O_RDONLY));
	EXPECT_EQ(-ELOOP, open_there("link", O_RDONLY | O_NOFOLLOW));
	EXPECT_EQ(-ENXIO, open_there("fifo", O_RDONLY));
	EXPECT_EQ(S_IFIFO, kind_of(open_there("fifo", O_PATH)));
	EXPECT_EQ(S_IFLNK, kind_of(open_there("link", O_PATH | O_NOFOLLOW)));
	EXPECT_EQ(S_IFDIR, kind_of(open_there(".", O_RDONLY)));
	EXPECT_FALSE(holds(open_there("secret", O_PATH), "secret"));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int fault_with_a_name(void)
{
	return prctl(PR_SET_NAME, "victim") || fault_once();
}

TEST(proc_self_is_the_task)
{
	pid_t pid = rig_freeze(fault_with_a_name, &frozen);

	EXPECT_TRUE(holds(open_there("/proc/self/comm", O_RDONLY), "victim"));
	EXPECT_EQ(-ENXIO, open_there("/proc/thread-self/ns/mnt", O_RDONLY));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

RIG_MAIN
