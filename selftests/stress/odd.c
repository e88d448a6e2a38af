// SPDX-License-Identifier: GPL-2.0-only
/* Commands that make the behaviour tests' victim an odd process. Each fails where it cannot. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../behaviour/commands.h"

enum {
	HUGE_PAGE = 2 << 20,
	SEGV_CONTROL_PROTECTION = 10,
};

/* The error path counts in it, or only reads it, and so trials do. */
static volatile unsigned char *area;
static int area_prot;
static long *volatile nowhere;
static pthread_barrier_t together;

void after_failure(void)
{
	if (area && area_prot & PROT_WRITE)
		++*area;
	else if (area)
		(void)*area;
}

static int map_area(int prot, int flags, int fd, off_t offset)
{
	void *mapped = mmap(NULL, fd < 0 ? HUGE_PAGE : getpagesize(), prot, flags, fd, offset);

	area = mapped == MAP_FAILED ? NULL : mapped;
	area_prot = prot;
	return area ? 0 : -1;
}

static int start(void *(*run)(void *data), long data)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, (void *)data) ? -1 : 0;
}

/* Faults just as the thread that it starts gets going. */
static __attribute__((noinline)) int race(void *(*run)(void *data), long data, long *answer)
{
	if (pthread_barrier_init(&together, NULL, 2) || start(run, data))
		return -1;
	pthread_barrier_wait(&together);
	*answer = *nowhere;
	return 0;
}

static void dawdle(void *microseconds)
{
	pthread_barrier_wait(&together);
	if (microseconds)
		usleep((long)microseconds);
}

static void *exec_soon(void *microseconds)
{
	dawdle(microseconds);
	execl("/bin/sh", "sh", "-c", "kill -USR1 $$", NULL);
	return NULL;
}

static void *exit_soon(void *microseconds)
{
	dawdle(microseconds);
	_exit(0);
}

static __attribute__((noinline)) int look_up(long key, long *answer)
{
	if (key < 0)
		return -1;
	*answer = nowhere[key];
	return 0;
}

/* It has an error path of its own, and must not take the main thread's. */
static void *fault_soon(void *microseconds)
{
	int requests[2];
	long key = (long)microseconds;

	dawdle(microseconds);
	if (pipe(requests))
		return NULL;
	do {
		if (look_up(key, &key) < 0)
			fputs("the other thread failed\n", stderr);
	} while (read(requests[0], &key, sizeof(key)) > 0);
	return NULL;
}

COMMAND(exec_race)
{
	return race(exec_soon, argument, answer);
}

COMMAND(exit_race)
{
	return race(exit_soon, argument, answer);
}

COMMAND(fault_race)
{
	return race(fault_soon, argument, answer);
}

/* It answers a clone by killing. */
COMMAND(seccomp)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	*answer = 0;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ?:
		       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

/* The kernel adds a thread of its own to the process, to poll the ring. */
COMMAND(io_uring)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };

	*answer = syscall(SYS_io_uring_setup, 64, &params);
	return *answer < 0 ? -1 :
			     map_area(PROT_READ | PROT_WRITE, MAP_SHARED, *answer, IORING_OFF_SQES);
}

static void *supply_pages(void *faults)
{
	struct uffd_msg message;

	while (read((long)faults, &message, sizeof(message)) > 0)
		if (message.event == UFFD_EVENT_PAGEFAULT)
			ioctl((long)faults, UFFDIO_ZEROPAGE,
			      &(struct uffdio_zeropage){ { (long)area, getpagesize() } });
	return NULL;
}

/* With an argument, a fork() waits until the thread that supplies the pages has heard of it. */
COMMAND(userfaultfd)
{
	struct uffdio_api api = { UFFD_API, argument ? UFFD_FEATURE_EVENT_FORK : 0 };
	int faults = *answer = syscall(SYS_userfaultfd, argument ? 0 : UFFD_USER_MODE_ONLY);

	if (ioctl(faults, UFFDIO_API, &api) ||
	    map_area(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ||
	    ioctl(faults, UFFDIO_REGISTER,
		  &(struct uffdio_register){ { (long)area, HUGE_PAGE },
					     UFFDIO_REGISTER_MODE_MISSING }))
		return -1;
	return start(supply_pages, faults);
}

/* Transparent, or from the pool and private, or from the pool and shared. */
COMMAND(huge)
{
	static const int flags[] = { MAP_PRIVATE, MAP_PRIVATE | MAP_HUGETLB,
				     MAP_SHARED | MAP_HUGETLB };

	if (map_area(PROT_READ | PROT_WRITE, flags[argument] | MAP_ANONYMOUS, -1, 0))
		return -1;
	madvise((char *)area, HUGE_PAGE, MADV_HUGEPAGE);
	*answer = ++*area;
	return 0;
}

/* Maps the file "mapped" from that offset, and leaves it open. */
COMMAND(map)
{
	*answer = open("mapped", O_RDONLY);
	return map_area(PROT_READ, MAP_SHARED, *answer, argument);
}

/* Faults as if it had been called from that file's code, so that the file must be read. */
COMMAND(map_code)
{
	char *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("mapped", O_RDONLY), 0);

	((void *volatile *)__builtin_frame_address(0))[1] = code + 64;
	*answer = *nowhere;
	return 0;
}

COMMAND(area)
{
	*answer = area ? *area : -1;
	return 0;
}

/* The signal of a return that a shadow stack has refused. Its address is 0. */
COMMAND(refused_return)
{
	siginfo_t info = { .si_signo = SIGSEGV, .si_code = SEGV_CONTROL_PROTECTION };

	*answer = syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info);
	return *answer;
}

const struct command more_commands[] = {
	ENTRY(exec_race), ENTRY(exit_race),   ENTRY(fault_race),     ENTRY(seccomp),
	ENTRY(io_uring),  ENTRY(userfaultfd), ENTRY(huge),	     ENTRY(map),
	ENTRY(map_code),  ENTRY(area),	      ENTRY(refused_return), { NULL },
};
