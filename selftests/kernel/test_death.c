// SPDX-License-Identifier: GPL-2.0-only
/* However an incident ends short of a resume, the task dies as it would have without the module. */
#include <elf.h>
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <sys/procfs.h>

#include "harness.h"

#define CORE "/tmp/core"

enum {
	TWIN_PID = 4000, /* below the smallest pid_max */
};

struct death {
	siginfo_t status;
	char *core;
	size_t size;
};

/* It forks the same victim on each request: the same memory, registers, pid and CPU. */
struct nursery {
	int requests[2], reports[2];
	int (*victim)(void);
};

static struct nursery nursery;

static __attribute__((noinline)) void bear_twin(siginfo_t *status)
{
	pid_t pid = TWIN_PID;
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&pid,
				   .set_tid_size = 1 };

	if (!syscall(SYS_clone3, &args, sizeof(args)))
		_exit(nursery.victim());
	MUST(!waitid(P_PID, pid, status, WEXITED));
}

static int nursery_main(void)
{
	siginfo_t *status = (void *)&board[1];
	cpu_set_t one = {};
	char byte;

	CPU_SET(0, &one);
	MUST(!sched_setaffinity(0, sizeof(one), &one));
	set_limit(RLIMIT_CORE, RLIM_INFINITY);
	while (read(nursery.requests[0], &byte, 1) == 1) {
		bear_twin(status);
		MUST(write(nursery.reports[1], status, sizeof(*status)) > 0);
	}
	return 0;
}

static void twin_start(void)
{
	MUST(write(nursery.requests[1], "", 1) == 1);
}

static void clear_times(char *notes, size_t size)
{
	for (char *at = notes; at < notes + size;) {
		Elf64_Nhdr *note = (void *)at;
		struct elf_prstatus *status =
			(void *)(at + sizeof(*note) + ((note->n_namesz + 3) & -4));

		if (note->n_type == NT_PRSTATUS)
			memset(&status->pr_utime, 0, 4 * sizeof(status->pr_utime));
		at = (char *)status + ((note->n_descsz + 3) & -4);
	}
}

static struct death twin_death(void)
{
	struct death death;
	Elf64_Phdr *notes;
	int fd;

	MUST(read(nursery.reports[0], &death.status, sizeof(death.status)) > 0);
	fd = open(CORE, O_RDONLY);
	MUST(fd >= 0 && !unlink(CORE));
	death.size = lseek(fd, 0, SEEK_END);
	death.core = mmap(NULL, death.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	notes = (void *)(death.core + ((Elf64_Ehdr *)death.core)->e_phoff);
	clear_times(death.core + notes->p_offset, notes->p_filesz);
	close(fd);
	return death;
}

static size_t first_difference(const struct death *a, const struct death *b)
{
	size_t at = 0;

	while (at < a->size && a->core[at] == b->core[at])
		at++;
	return at;
}

static long scribble(void)
{
	nursery.victim = NULL;
	return 0;
}

static void by_decline(struct frozen *frozen)
{
	struct reprieve_status status;

	MUST(!module_decline(frozen->fd) && !module_status(frozen->fd, &status));
	MUST(status.outcome == REPRIEVE_DECLINED && status.pause_ns);
}

static void by_close(struct frozen *frozen)
{
	MUST(dup2(0, frozen->fd) == frozen->fd);
}

static void by_deadline(struct frozen *frozen)
{
	MUST(!module_set_deadline(frozen->fd, 1) && rig_outcome(frozen->fd) == REPRIEVE_EXPIRED);
}

static void by_off_switch(struct frozen *frozen)
{
	MUST(!module_set_off(true) && rig_outcome(frozen->fd) == REPRIEVE_DECLINED);
	MUST(!module_set_off(false));
}

/* The loan and the first write are good. */
static void by_failed_patch(struct frozen *frozen)
{
	struct patch patch;

	rig_patch(frozen->in, &patch);
	patch.loans[patch.loan_count++] = (struct patch_loan){ 16 * MIB, PAGE };
	patch.writes[patch.write_count++] = (struct patch_write){ regs_sp(&patch.regs), 8 };
	patch.writes[patch.write_count++] = (struct patch_write){ (uintptr_t)BAD_ADDRESS, 8 };
	MUST(frozen->in->ops->resume(frozen->in, &patch) == -EFAULT);
	MUST(rig_outcome(frozen->fd) == REPRIEVE_FAILED);
}

/* As the kernel does for a daemon that dies, while a worker still has the incident. */
static void by_dead_daemon(struct frozen *frozen)
{
	MUST(dup2(0, module_incident_fd(rig)) >= 0 && rig_outcome(frozen->fd) == REPRIEVE_DECLINED);
}

static int fault_peculiarly(void)
{
	return fault_peculiar();
}

static int send_abort(void)
{
	return tgkill(TWIN_PID, TWIN_PID, SIGABRT);
}

static int kill_self(void)
{
	return kill(TWIN_PID, SIGBUS);
}

static int fault_while_blocked(void)
{
	sigprocmask(SIG_BLOCK, &(sigset_t){ { SIGNAL_BIT(SIGILL) } }, NULL);
	return fault_illegal();
}

FIXTURE(death){};

FIXTURE_VARIANT(death)
{
	int (*victim)(void);
	int signo;
};

FIXTURE_VARIANT_ADD(death, null){ fault_once, SIGSEGV };
FIXTURE_VARIANT_ADD(death, peculiar){ fault_peculiarly, PECULIAR_SIGNAL };
FIXTURE_VARIANT_ADD(death, abort){ send_abort, SIGABRT };
FIXTURE_VARIANT_ADD(death, kill){ kill_self, SIGBUS };
FIXTURE_VARIANT_ADD(death, blocked){ fault_while_blocked, SIGILL };

FIXTURE_SETUP(death)
{
	write_file("/proc/sys/kernel/core_pattern", CORE);
	MUST(!pipe(nursery.requests) && !pipe(nursery.reports));
	nursery.victim = variant->victim;
	victim_start(nursery_main);
	/* The first round leaves its traces on the nursery's stack. */
	twin_start();
	twin_death();
}

FIXTURE_TEARDOWN(death)
{
	write_file("/proc/sys/kernel/core_pattern", "core");
}

TEST_F(death, has_the_same_status_and_the_same_core_to_the_byte)
{
	static void (*const endings[])(struct frozen *) = {
		by_decline, by_close, by_deadline, by_off_switch, by_failed_patch, by_dead_daemon,
	};
	struct death plain, held;
	struct frozen frozen;
	long result;

	twin_start();
	plain = twin_death();
	ASSERT_TRUE(plain.status.si_code == CLD_DUMPED && plain.status.si_status == variant->signo);
	rig_arm();
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		twin_start();
		rig_await(&frozen);
		ASSERT_EQ(0, instance_call(frozen.in, frozen.in->ops->spawn(frozen.in), scribble,
					   &result));
		endings[i](&frozen);
		held = twin_death();
		module_incident_close(frozen.in);
		EXPECT_TRUE(held.status.si_code == CLD_DUMPED &&
			    held.status.si_status == variant->signo);
		ASSERT_EQ(plain.size, held.size);
		EXPECT_EQ(plain.size, first_difference(&plain, &held)) TH_LOG("ending %zu", i);
	}
}

static int daemon_main(void)
{
	rig_arm();
	board->ready = true;
	MUST(poll(&(struct pollfd){ module_incident_fd(rig), POLLIN }, 1, PATIENCE_MS) == 1);
	return fault_once();
}

TEST(a_daemon_that_crashes_is_not_frozen_and_frees_its_queue)
{
	pid_t daemon = victim_start(daemon_main), victim;

	UNTIL(board->ready);
	victim = victim_start(fault_once);
	EXPECT_EQ(SIGSEGV, victim_status(daemon));
	EXPECT_EQ(SIGSEGV, victim_status(victim));
}

TEST(the_deadline_needs_no_daemon_and_only_root_may_move_it)
{
	struct frozen frozen;
	pid_t pid;

	rig_arm();
	ASSERT_EQ(0, module_set_default_deadline(rig, 20));
	EXPECT_EQ(SIGSEGV, victim_status(victim_start(fault_once)));
	EXPECT_EQ(-EAGAIN, module_next(rig, &frozen.task));

	ASSERT_EQ(0, module_set_default_deadline(rig, PATIENCE_MS));
	pid = rig_freeze(fault_once, &frozen);
	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_EQ(-EPERM, module_set_deadline(frozen.fd, 1));
	ASSERT_EQ(0, seteuid(0));
	kill(pid, SIGKILL);
	EXPECT_EQ(REPRIEVE_KILLED, rig_outcome(frozen.fd));
	EXPECT_EQ(SIGKILL, victim_status(pid));
}

static void *sleep_for_ever(void *unused)
{
	sigset_t set = { { SIGNAL_BIT(SIGABRT) } };

	/* This leaves work of the module's on the thread, which nothing would ever run. */
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	raise(SIGABRT);
	sigwaitinfo(&set, NULL);
	board->values[0] = gettid();
	pause();
	return NULL;
}

static int fault_and_live_on(void)
{
	thread_start(sleep_for_ever, NULL);
	UNTIL(board->values[0] && is_asleep_in(board->values[0], PAUSE_CALL));
	board->ready = !fault_once();
	return pause();
}

TEST(the_module_unloads_under_a_recovered_process_and_takes_its_option)
{
	struct frozen frozen;
	pid_t pid;

	rig_arm();
	pid = rig_freeze(fault_and_live_on, &frozen);
	EXPECT_FALSE(module_unload());
	EXPECT_GT(frozen.in->ops->spawn(frozen.in), 0);
	EXPECT_EQ(0, rig_resume(&frozen));
	UNTIL(board->ready);
	module_close(rig);
	UNTIL(module_unload());
	EXPECT_EQ(-ENOENT, module_check());
	EXPECT_EQ(0, waitpid(pid, NULL, WNOHANG));

	ASSERT_EQ(0, system("modprobe reprieve off"));
	EXPECT_EQ(1, module_is_off());
	EXPECT_EQ(0, module_set_off(false));
}

int main(int argc, char **argv)
{
	rig_init();
	return test_harness_run(argc, argv);
}
