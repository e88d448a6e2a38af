// SPDX-License-Identifier: GPL-2.0-only
#include "rig.h"

#include <grp.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>

#define DEBUGFS "/sys/kernel/debug/"

struct module *rig;
struct board *board;

void rig_init(void)
{
	board = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_SHARED);
	MUST(!madvise(board, PAGE, MADV_DONTDUMP));
	set_limit(RLIMIT_CORE, 0);
	write_file("/proc/sys/debug/exception-trace", "0");
}

void rig_arm(void)
{
	const char *why;
	int error = module_open(&rig, &why);

	if (error)
		errx(99, "%s: %s", why, strerror(-error));
	MUST(!module_set_default_deadline(rig, PATIENCE_MS));
	MUST(!module_watch(rig, (const char *[]){ "/" }, 1));
}

void rig_await(struct frozen *frozen)
{
	struct pollfd device = { module_incident_fd(rig), POLLIN };

	while ((frozen->fd = module_next(rig, &frozen->task)) == -EAGAIN)
		MUST(poll(&device, 1, PATIENCE_MS) == 1);
	MUST(frozen->fd >= 0);
	MUST(!module_incident_open(frozen->fd, &frozen->in));
}

int rig_incident_of(pid_t pid)
{
	struct module_task task;
	int fd;

	for (;;) {
		UNTIL((fd = module_next(rig, &task)) >= 0);
		if (task.info.pid == pid)
			return fd;
		close(fd);
	}
}

bool victim_freezes(pid_t pid)
{
	struct pollfd ends[] = { { module_incident_fd(rig), POLLIN },
				 { pidfd_open(pid, 0), POLLIN } };

	MUST(poll(ends, 2, PATIENCE_MS) > 0);
	close(ends[1].fd);
	return ends[0].revents;
}

pid_t rig_freeze(int (*victim)(void), struct frozen *frozen)
{
	pid_t pid = victim_start(victim);

	if (!victim_freezes(pid))
		errx(99, "the victim ended with status %#x, unfrozen", victim_status(pid));
	rig_await(frozen);
	return pid;
}

void rig_patch(const struct incident *in, struct patch *patch)
{
	*patch = (struct patch){ .regs = in->thread.regs, .blocked = in->thread.blocked };
	return_from_fault(&patch->regs, ANSWER);
}

int rig_resume(struct frozen *frozen)
{
	struct patch patch;
	int result;

	rig_patch(frozen->in, &patch);
	result = frozen->in->ops->resume(frozen->in, &patch);
	module_incident_close(frozen->in);
	return result;
}

enum reprieve_outcome rig_outcome(int incident)
{
	struct pollfd end = { incident };
	struct reprieve_status status;

	MUST(poll(&end, 1, PATIENCE_MS) == 1 && end.revents == POLLHUP);
	MUST(!module_status(incident, &status) && status.pause_ns);
	return status.outcome;
}

struct search {
	pid_t pid;
	enum module_event_kind kind;
	struct module_event *event;
	bool found;
};

static void match_event(void *data, const struct module_event *event)
{
	struct search *search = data;

	if (event->pid == search->pid && event->kind == search->kind) {
		MUST(!search->found);
		*search->event = *event;
		search->found = true;
	}
}

bool rig_event(pid_t pid, enum module_event_kind kind, struct module_event *event)
{
	struct search search = { pid, kind, event };

	MUST(module_read_events(rig, match_event, &search) >= 0);
	return search.found;
}

pid_t victim_start(int (*victim)(void))
{
	pid_t pid;

	memset(board, 0, sizeof(*board));
	pid = fork();
	MUST(pid >= 0);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (rig)
		close(module_incident_fd(rig));
	_exit(victim());
}

int victim_status(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0) == pid);
	return status;
}

void kill_and_reap(pid_t pid)
{
	if (pid && !kill(pid, SIGKILL))
		while (WIFSTOPPED(victim_status(pid)))
			;
}

int victim_status_unfrozen(pid_t pid)
{
	struct frozen frozen;

	if (victim_freezes(pid)) {
		rig_await(&frozen);
		errx(99, "signal %d was frozen", frozen.in->signo);
	}
	return victim_status(pid);
}

int fault_once(void)
{
	return fault_load(BAD_ADDRESS) != ANSWER;
}

int instance_call(struct incident *in, pid_t instance, long (*function)(void), long *result)
{
	struct regs regs = in->thread.regs;
	int status;

	prepare_call(&regs, function);
	MUST(!tracee_set_regs(instance, &regs) && !ptrace(PTRACE_CONT, instance, 0, 0));
	status = victim_status(instance);
	if (!WIFSTOPPED(status))
		return WTERMSIG(status);
	MUST(!tracee_get_regs(instance, &regs));
	*result = regs_result(&regs);
	return WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

void *map_anonymous(size_t size, int prot, int flags)
{
	void *memory = mmap(NULL, size, prot, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

pthread_t thread_start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 16 * PAGE);
	MUST(!pthread_create(&thread, &attributes, function, argument));
	return thread;
}

void *thread_churn(void *unused)
{
	for (;; usleep(1000)) {
		munmap(map_anonymous(PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE), PAGE);
		close(dup(0));
	}
	return NULL;
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(99, "%s", path);
	close(fd);
}

long read_number(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[32] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		err(99, "%s", path);
	close(fd);
	return *text >= '0' && *text <= '9' ? atol(text) : -1;
}

void set_limit(int resource, rlim_t value)
{
	struct rlimit limit = { value, RLIM_INFINITY };

	MUST(!setrlimit(resource, &limit));
}

void become_nobody(void)
{
	MUST(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
}

void enter_cgroup(const char *name)
{
	char path[256];

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory +pids");
	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s", name);
	MUST(!mkdir(path, 0755) || errno == EEXIST);
	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/cgroup.procs", name);
	write_file(path, "0");
}

bool vdso_has_clock(void)
{
	int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
	char name[32] = "";

	MUST(read(fd, name, sizeof(name) - 1) > 0);
	close(fd);
	return !strncmp(name, "tsc", 3) || !strncmp(name, "kvm-clock", 9) ||
	       !strncmp(name, "arch_sys_counter", 16);
}

bool is_asleep_in(pid_t tid, long number)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	return read_number(path) == number;
}

void *map_unserved_page(void)
{
	void *page = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	struct uffdio_register range = { { (uintptr_t)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { UFFD_API };
	int fd = syscall(SYS_userfaultfd, 0);

	MUST(fd >= 0 && !ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &range));
	return page;
}

long setting(const char *name, long otherwise)
{
	const char *value = getenv(name);

	return value ? atol(value) : otherwise;
}

bool module_unload(void)
{
	return !syscall(SYS_delete_module, "reprieve", O_NONBLOCK);
}

void set_faults(const char *key, const char *value)
{
	static const char *const plain[][2] = {
		{ "failslab/ignore-gfp-wait", "0" },
		{ "fail_page_alloc/ignore-gfp-wait", "0" },
		{ "fail_page_alloc/ignore-gfp-highmem", "0" },
		{ "fail_page_alloc/min-order", "0" },
		{ "failslab/verbose", "0" },
		{ "fail_page_alloc/verbose", "0" },
		{ "fail_usercopy/verbose", "0" },
	};
	char path[96];

	mount("debugfs", DEBUGFS, "debugfs", 0, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		snprintf(path, sizeof(path), DEBUGFS "%s", plain[i][0]);
		write_file(path, plain[i][1]);
	}
	for (int i = 0; i < 2; i++) {
		snprintf(path, sizeof(path), DEBUGFS "%s/%s", i ? "failslab" : "fail_page_alloc",
			 key);
		write_file(path, value);
	}
}
