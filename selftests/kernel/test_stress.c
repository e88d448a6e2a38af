// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded abuse: SEED picks another run, and ROUNDS a longer one. The guest fails on any kernel
 * warning, and each test ends by checking that no incident has leaked.
 */
#include "harness.h"

#define REFERENCES "/sys/module/reprieve/refcnt"

enum {
	STORM = 100,
	CALLS_PER_ROUND = 100,
	SCRATCH_WORDS = 4096,
};

static long setting(const char *name, long otherwise)
{
	const char *value = getenv(name);

	return value ? atol(value) : otherwise;
}

static long idle_references;

static int begin(void)
{
	srandom(setting("SEED", 1));
	idle_references = read_number(REFERENCES);
	return setting("ROUNDS", 100);
}

/* Each incident has a reference to the module. A leak ends in the harness's timeout. */
static void await_no_incident(void)
{
	UNTIL(read_number(REFERENCES) <= idle_references);
}

static void *churn(void *unused)
{
	for (;;) {
		munmap(map_anonymous(PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE), PAGE);
		close(dup(0));
		usleep(100);
	}
	return NULL;
}

static int fault_among_threads(void)
{
	thread_start(churn, NULL);
	thread_start(churn, NULL);
	return fault_once();
}

static uint64_t scratch[SCRATCH_WORDS];

/* Mostly values that get past the first check. */
static uint64_t random_word(void)
{
	const uint64_t places[] = {
		0,
		(uintptr_t)scratch,
		(uintptr_t)fault_once,
		(uintptr_t)board,
		(uintptr_t) "/etc",
		(uintptr_t)__builtin_frame_address(0),
		1ULL << 47,
		-PAGE,
	};

	switch (random() % 6) {
	case 0:
		return random() % 10;
	case 1:
		return (1ULL << random() % 64) - random() % 2;
	case 2:
		return (uint64_t)random() << 33 ^ random();
	case 3:
		return page_of(places[random() % ARRAY_SIZE(places)]) + (random() % 5 - 2) * PAGE;
	default:
		return places[random() % ARRAY_SIZE(places)];
	}
}

static void random_call(int incident)
{
	static const unsigned long commands[] = {
		REPRIEVE_ARM,	    REPRIEVE_NEXT,
		REPRIEVE_INFO,	    REPRIEVE_NAMES,
		REPRIEVE_STATUS,    REPRIEVE_AREAS,
		REPRIEVE_THREADS,   REPRIEVE_DESCRIPTORS,
		REPRIEVE_BORROW,    REPRIEVE_OPEN_CODE,
		REPRIEVE_OPEN_PATH, REPRIEVE_INSTANCE,
		REPRIEVE_RESUME,    _IO(REPRIEVE_IOCTL, 0xff),
	};
	unsigned long command = commands[random() % ARRAY_SIZE(commands)];
	int fd = random() % 8 ? incident : module_incident_fd(rig);
	/* What the kernel writes must not land on this program's own data. */
	bool writes = _IOC_DIR(command) & _IOC_READ;
	bool lists = command == REPRIEVE_AREAS || command == REPRIEVE_THREADS ||
		     command == REPRIEVE_DESCRIPTORS;
	uint64_t argument = random() % 3 ? (uintptr_t)scratch : writes ? 16 : random_word();
	long result;

	for (int i = 0; i < 64; i++)
		scratch[i] = random_word();
	if (lists) {
		argument = random() % 8 ? (uintptr_t)scratch : -PAGE;
		scratch[0] = random() % 2 ? (uintptr_t)&scratch[2] : random() % 2 ? 16 : -PAGE;
	}
	if (command == REPRIEVE_ARM && random() % 2)
		scratch[0] = REPRIEVE_INTERFACE | (uint64_t)(random() % 4 - 1) << 32;
	result = ioctl(fd, command, argument);
	if (result > 0 && !lists)
		close(result);
	MUST(pread(incident, scratch, random() % sizeof(scratch), random_word()) >= -1);
}

/* Its registers are sound, so that it is the loans and the writes that are put to the test. */
static void random_patch(const struct frozen *frozen)
{
	struct reprieve_patch patch = {
		.regs = frozen->task.info.thread.regs,
		.blocked = random_word(),
		.loan_count = random() % (REPRIEVE_MAX_LOANS + 2),
		.write_count = random() % 2 ?: random() % (REPRIEVE_MAX_WRITES + 2),
		.bytes = random() % 8 ? (uintptr_t)scratch : random_word(),
	};

	for (int i = 0; i < REPRIEVE_MAX_LOANS; i++)
		patch.loans[i] = (struct reprieve_range){ random_word(),
							  random() % 4 ? PAGE : random_word() };
	for (int i = 0; i < REPRIEVE_MAX_WRITES; i++)
		patch.writes[i] =
			(struct reprieve_range){ random_word(),
						 random() % 8 ? random() % 9000 : random_word() };
	ioctl(frozen->fd, REPRIEVE_RESUME, &patch);
}

static void kill_and_reap(pid_t pid)
{
	kill(pid, SIGKILL);
	victim_status(pid);
}

TEST(random_arguments_to_every_call)
{
	for (int round = begin(); round--;) {
		struct frozen frozen;
		pid_t pid = rig_freeze(fault_among_threads, &frozen);
		struct reprieve_status status;

		for (int i = 0; i < CALLS_PER_ROUND; i++)
			random_call(frozen.fd);
		ASSERT_EQ(0, module_status(frozen.fd, &status));
		ASSERT_EQ(REPRIEVE_PENDING, status.outcome);
		for (int i = 0; i < CALLS_PER_ROUND; i++)
			random_patch(&frozen);
		module_set_deadline(frozen.fd, random_word());
		module_decline(frozen.fd);
		kill_and_reap(pid);
		for (int i = 0; i < CALLS_PER_ROUND / 10; i++)
			random_call(frozen.fd);
		module_incident_close(frozen.in);
	}
	await_no_incident();
}

static long touch_memory(void)
{
	memset(scratch, 1, sizeof(scratch));
	return 0;
}

static int incident;

/* Any step may fail, as the test kills what it works on. */
static int work(void)
{
	struct frozen frozen;
	struct thread *siblings;

	MUST(!module_incident_open(incident, &frozen.in));
	for (int i = 0; i < 3; i++) {
		struct user_regs_struct regs = frozen.in->thread.regs;
		pid_t instance = frozen.in->ops->spawn(frozen.in);

		prepare_call(&regs, touch_memory);
		if (instance > 0 && !tracee_set_regs(instance, &regs) &&
		    !ptrace(PTRACE_CONT, instance, 0, 0))
			waitpid(instance, NULL, 0);
		frozen.in->ops->discard(frozen.in, instance);
		if (frozen.in->ops->siblings(frozen.in, &siblings) >= 0)
			free(siblings);
		close(frozen.in->ops->open_path(frozen.in, "/etc/passwd", O_RDONLY));
	}
	return !!rig_resume(&frozen);
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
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

/* The child of a worker that was killed while making it may fault just before it is killed too. */
static int incident_of(pid_t task)
{
	struct module_task description;
	int fd;

	for (;;) {
		UNTIL((fd = module_next(rig, &description)) >= 0);
		if (description.info.pid == task)
			return fd;
		close(fd);
	}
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

		incident = incident_of(task);
		worker = victim_start(work);
		began = now_us();
		if (mishap != NO_MISHAP)
			usleep(span_us * (random() % 1000) / 900);
		cause(mishap, task, worker);
		outcome = rig_outcome(incident);
		if (mishap == NO_MISHAP)
			span_us = now_us() - began;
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

RIG_MAIN
