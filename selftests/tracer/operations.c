// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each operation of the ptrace backend, with no engine. This program is both sides: the tracer is a
 * fork of it, so the two agree on addresses, and on a shared page of results.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <seccomp.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/ptrace/proc.h"
#include "backend/ptrace/tracer.h"
#include "process/tracee.h"

enum {
	SOCKET_FD = 40,
	CLOSED_FD = 41,
	TRIALS = 10,
	FAULT_ADDRESS = 8,
};

#define LOAN 0x7000000000ULL

static struct results {
	int count, failed;
	const char *setting;
} * results;

static char marker[8], *unforked;
static sigjmp_buf landing;
static siginfo_t delivered;
static int incidents;

static void check(bool good, const char *name)
{
	dprintf(STDERR_FILENO, "%sok %d - %s%s\n", good ? "" : "not ", ++results->count, name,
		results->setting);
	results->failed += !good;
}

static bool has_type(int fd, mode_t type)
{
	struct stat about;

	return fd >= 0 && !fstat(fd, &about) && !close(fd) && (about.st_mode & S_IFMT) == type;
}

static void check_memory(struct incident *in)
{
	struct mapping *list, *code = NULL;
	int count = in->ops->mappings(in, &list), stacks = 0;
	char bytes[2 * getpagesize()];
	uint64_t pc = regs_pc(&in->thread.regs);

	check(in->ops->read(in, (uint64_t)marker, bytes, 7) == 7 && !strcmp(bytes, "marker"),
	      "read gives the task's bytes");
	check(in->ops->read(in, (uint64_t)unforked, bytes, sizeof(bytes)) == getpagesize(),
	      "read stops at the first page that fails");
	for (int i = 0; i < count; i++) {
		stacks += !!(list[i].flags & MAPPING_STACK);
		if (list[i].start <= pc && pc < list[i].end)
			code = &list[i];
	}
	check(stacks == 1 && code && code->flags & MAPPING_FILE && code->prot & PROT_EXEC,
	      "mappings has the stack and the code");
	check(code && has_type(in->ops->open_code(in, code), S_IFREG), "open_code finds the file");
	free(list);
}

static void check_files(struct incident *in)
{
	int *list, count = in->ops->descriptors(in, &list);

	check(count > 0 && list[count - 1] == SOCKET_FD, "descriptors lists the socket");
	free(list);
	check(has_type(in->ops->borrow(in, SOCKET_FD), S_IFSOCK), "borrow copies the socket");
	check(in->ops->borrow(in, CLOSED_FD) == -EBADF, "borrow knows a closed descriptor");
	check(has_type(in->ops->open_path(in, "passwd", O_RDONLY), S_IFREG),
	      "open_path starts from the task's folder");
	check(in->ops->open_path(in, "/dev/null", O_RDONLY) == -ENXIO &&
		      has_type(in->ops->open_path(in, "/dev/null", O_PATH), S_IFCHR),
	      "open_path finds a device and does not open it");
}

static void instance_main(void)
{
	marker[0] = 'X';
	syscall(SYS_getpid, unforked[0]);
}

static struct regs regs_to_call(const struct incident *in, void (*function)(void))
{
	struct regs regs = in->thread.regs;

	arch.settle(&regs);
	arch.set(&regs, arch.pc, (uint64_t)function);
	arch.set(&regs, arch.sp, page_of(regs_sp(&regs) - arch.red_zone) - call_push_size());
	return regs;
}

static bool try_instance(struct incident *in)
{
	struct regs regs = regs_to_call(in, instance_main);
	pid_t instance = in->ops->spawn(in);
	struct system_call call;
	char *score;
	int status;
	bool good;

	if (instance < 0)
		return false;
	tracee_set_regs(instance, &regs);
	ptrace(PTRACE_SYSEMU, instance, 0, 0);
	waitpid(instance, &status, __WALL);
	tracee_get_regs(instance, &regs);
	arch.syscall_get(&regs, &call);
	score = proc_text(PROC(instance, "oom_score_adj"));
	good = WSTOPSIG(status) == SYSCALL_STOP && call.args[0] == 'u' && !strcmp(score, "1000\n");
	free(score);
	in->ops->discard(in, instance);
	return good;
}

static void resumed(void)
{
	siglongjmp(landing, 1);
}

static void first_incident(struct incident *in)
{
	static struct patch patch = { .loan_count = 1,
				      .loans = { { LOAN, ARCH_PAGE } },
				      .write_count = 1,
				      .writes = { { LOAN, 5 } },
				      .bytes = "lent" };
	struct thread *siblings;
	bool good = true;

	check(!in->veto && in->signo == SIGSEGV && in->address == FAULT_ADDRESS && in->handled &&
		      in->main_process,
	      "the incident describes the fault");
	check(in->ops->siblings(in, &siblings) == 1 && siblings->tid != in->thread.tid,
	      "siblings has the other thread");
	free(siblings);
	check_memory(in);
	check_files(in);
	for (int i = 0; i < TRIALS; i++)
		good &= try_instance(in);
	check(good, "an instance runs, has what fork() leaves out, and is the first victim");
	patch.regs = regs_to_call(in, resumed);
	if (in->ops->resume(in, &patch))
		in->ops->release(in);
}

static void second_incident(struct incident *in)
{
	struct patch patch = { .regs = regs_to_call(in, abort),
			       .write_count = 2,
			       .writes = { { (uint64_t)marker, 1 }, { FAULT_ADDRESS, 1 } } };

	check(try_instance(in) && in->ops->resume(in, &patch) == -EFAULT,
	      "resume refuses a write that fails");
	in->ops->release(in);
}

static enum verdict decide(void *data, struct incident *in, pid_t pid)
{
	(incidents++ ? second_incident : first_incident)(in);
	return VERDICT_RESUME;
}

static void nothing(void *data)
{
}

static void ended(void *data, pid_t tid, int status)
{
}

static void on_fault(int signo, siginfo_t *info, void *context)
{
	delivered = *info;
	siglongjmp(landing, 1);
}

static void *sleeper(void *unused)
{
	pause();
	return NULL;
}

static void fault(void)
{
	static char *volatile nowhere = (char *)FAULT_ADDRESS;

	if (!sigsetjmp(landing, 1))
		*nowhere = 1;
}

static void victim(void)
{
	struct tracer_client client = { .except = (char *[]){ NULL },
					.prepare = nothing,
					.decide = decide,
					.ended = ended,
					.command_gone = nothing };
	pthread_t thread;

	unforked = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (tracer_launch(&client) || chdir("/etc"))
		exit(EXIT_FAILURE);
	mprotect(unforked + getpagesize(), ARCH_PAGE, PROT_NONE);
	madvise(unforked, ARCH_PAGE, MADV_DONTFORK);
	unforked[0] = 'u';
	strcpy(marker, "marker");
	close_range(STDERR_FILENO + 1, ~0U, 0);
	dup2(socket(AF_UNIX, SOCK_STREAM, 0), SOCKET_FD);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	pthread_create(&thread, NULL, sleeper, NULL);

	fault();
	check(!delivered.si_signo && !strcmp((char *)LOAN, "lent"),
	      "resume drops the signal and applies the patch");
	fault();
	check(delivered.si_code == SEGV_MAPERR && delivered.si_addr == (void *)FAULT_ADDRESS,
	      "release delivers the signal with its siginfo");
	check(!strcmp(marker, "marker"), "neither an instance nor a failed resume leaves a write");
	check(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD, "no child is left");
}

static void run(const char *setting, bool as_docker)
{
	int status;

	results->setting = setting;
	if (!fork()) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SYS_pidfd_getfd, 0);
		if (as_docker && seccomp_load(filter))
			exit(EXIT_FAILURE);
		victim();
		exit(EXIT_SUCCESS);
	}
	check(wait(&status) > 0 && !status, "the task ends well");
}

int main(void)
{
	results = mmap(NULL, sizeof(*results), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	/* The tracer keeps standard error alone. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	run("", false);
	run(", with pidfd_getfd refused", true);
	return !!results->failed;
}
