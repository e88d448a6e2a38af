// SPDX-License-Identifier: GPL-2.0-only
/*
 * Crashes under the real daemon, while each part of the whole is killed or stopped at random.
 * INCIDENTS sets how many, DURATION ends it sooner (in seconds), and SEED picks another run.
 * DEADLINE is in milliseconds.
 */
#include <poll.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/pidfd.h>

#include "../kernel/harness.h"
#include "mishaps.h"
#include "policy/settings.h"
#include "ward.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 10000

#define DEADLINE_MS ((int)setting("DEADLINE", 3000))
#define WORKER_CRASHES "grep 'worker .* crashed' /run/reprieved.log"
#define RULES "mode = recover\nbudget = unlimited\nprocess-budget = unlimited\ndeadline = %dms\n"

enum {
	FEW_DESCRIPTORS = 32,
	/* For caches and fragments. Over 10,000 incidents, a KiB lost in each is more than either. */
	KERNEL_SLACK_KIB = 8192,
	DAEMON_SLACK_KIB = 2048,
};

struct lane {
	struct crasher crasher;
	struct tally *tally;
	char cgroup[16];
	uid_t uid;
};

static void count_outcome(struct tally *tally, const struct crasher *crasher, uint64_t took_ms)
{
	tally->resumed += !!crasher->pid;
	tally->crashed += !crasher->pid && crasher->status == SIGSEGV;
	tally->longest_ms = MAX(tally->longest_ms, took_ms);
	tally->incidents++;
}

/* Its pipe may end later than it does, while a stopped worker has a duplicate. */
static void await_word_or_end(const struct crasher *crasher)
{
	struct pollfd news[] = { { pidfd_open(crasher->pid, 0), POLLIN },
				 { crasher->words, POLLIN } };

	MUST(news->fd >= 0);
	poll(news, ARRAY_SIZE(news), PATIENCE_MS);
	close(news->fd);
}

static void run_incident(struct lane *lane)
{
	struct crasher *crasher = &lane->crasher;
	uint64_t began_ms, took_ms;
	int fatal;

	if (!crasher->pid) {
		crasher_start(crasher, lane->uid, lane->cgroup, true);
		expose_to_shortage(crasher->pid);
	}
	MUST(EVENTUALLY(!chaos->daemon_is_down));
	crasher_crash(crasher);
	began_ms = clock_ms();
	fatal = strike_task(crasher, lane->cgroup, lane->tally->span_us);
	await_word_or_end(crasher);
	took_ms = clock_ms() - began_ms;
	if (crasher_survives(crasher) && fatal)
		crasher_reap(crasher);
	if (!crasher->pid && crasher->status != SIGSEGV && (!fatal || crasher->status != fatal))
		errx(99, "a crasher ended with status %#x", crasher->status);
	count_outcome(lane->tally, crasher, took_ms);
}

/* A running median, so that mishaps fall within a recovery however fast the machine is. */
static void time_incident(struct lane *lane)
{
	uint64_t began_us = clock_us(CLOCK_MONOTONIC);
	struct tally *tally = lane->tally;

	run_incident(lane);
	if (clock_us(CLOCK_MONOTONIC) - began_us > tally->span_us)
		tally->span_us += tally->span_us / 16;
	else
		tally->span_us -= tally->span_us / 16;
}

static pid_t lane_start(int number)
{
	struct lane lane = { .tally = &chaos->lanes[number], .uid = FIRST_USER + number };
	unsigned int seed = random();
	pid_t pid = fork();

	MUST(pid >= 0);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	srandom(seed);
	snprintf(lane.cgroup, sizeof(lane.cgroup), "lane-%d", number);
	while (!chaos->is_over)
		time_incident(&lane);
	if (lane.crasher.pid) {
		crasher_reap(&lane.crasher);
		MUST(lane.crasher.status == W_EXITCODE(CRASHER_STATUS, 0));
	}
	_exit(0);
}

static struct tally total(void)
{
	struct tally sum = {};

	for (struct tally *lane = chaos->lanes; lane < chaos->lanes + LANES; lane++) {
		sum.incidents += lane->incidents;
		sum.resumed += lane->resumed;
		sum.crashed += lane->crashed;
		sum.longest_ms = MAX(sum.longest_ms, lane->longest_ms);
	}
	return sum;
}

/* Runs some thirds of the campaign, and at least to the end of a round of mishaps. */
static void rage(int thirds, bool spares_daemon)
{
	unsigned long incidents = setting("INCIDENTS", 60) * thirds / 3 + 1;
	unsigned long end = total().incidents + incidents, gap = MIN(incidents / 16 + 1, 60);
	uint64_t end_ms =
		clock_ms() + 1000 * setting("DURATION", TEST_TIMEOUT_DEFAULT) * thirds / 3;
	pid_t lanes[LANES];
	bool had_all = false;

	chaos->is_over = false;
	for (int i = 0; i < LANES; i++)
		lanes[i] = lane_start(i);
	while (!had_all || (total().incidents < end && clock_left(end_ms))) {
		unsigned long next = total().incidents + random() % gap;

		for (; total().incidents < next; usleep(50000))
			for (int i = 0; i < LANES; i++)
				MUST(!waitpid(lanes[i], NULL, WNOHANG));
		if (strike_system(spares_daemon)) {
			had_all = true;
			printf("# %lu incidents so far\n", total().incidents);
		}
	}
	chaos->is_over = true;
	for (int i = 0; i < LANES; i++)
		MUST(!victim_status(lanes[i]));
	end_shortage();
}

/* With a deadline that a busy machine cannot miss. A worker that was left stopped costs one. */
static void check_recovery(void)
{
	struct census census = census_take();
	struct crasher crasher;

	for (unsigned int i = 0; i < census.workers; i++)
		kill(census.worker[i], SIGCONT);
	daemon_configure(RULES, SETTINGS_MAX_DEADLINE_MS);
	crasher_start(&crasher, FIRST_USER, "lane-0", true);
	crasher_crash(&crasher);
	MUST(crasher_survives(&crasher));
	crasher_reap(&crasher);
	daemon_configure(RULES, DEADLINE_MS);
	MUST(EVENTUALLY(daemon_is_idle()));
}

/* What is neither free, nor any process's, nor a cache that can be dropped. */
static long kernel_kib(void)
{
	static const char *const others[] = { "MemFree:", "Active:", "Inactive:", "Unevictable:",
					      "SReclaimable:" };
	long kib = sum_labelled("/proc/meminfo", "MemTotal:");

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		kib -= sum_labelled("/proc/meminfo", others[i]);
	return kib - sum_labelled("/proc/zoneinfo", " count:") * (long)(PAGE >> 10);
}

static long daemon_kib(void)
{
	return sum_labelled(PATH("/proc/%d/status", daemon_pid), "RssAnon:");
}

/* Other than the three for each worker. */
static int daemon_descriptors(void)
{
	return count_entries(PATH("/proc/%d/fd", daemon_pid)) - 3 * census_take().workers;
}

static int daemon_threads(void)
{
	return count_entries(PATH("/proc/%d/task", daemon_pid));
}

/* A worker keeps one child ready. */
static bool has_no_stray_instance(void)
{
	struct census census = census_take();

	return census.instances <= census.workers;
}

static bool sandbox_is_empty(void)
{
	struct census census = census_take();

	return !census.workers && !census.instances;
}

static void end_all(void)
{
	daemon_end(SIGTERM);
	MUST(EVENTUALLY(sandbox_is_empty() && !read_number(MODULE_REFERENCES)));
}

TEST(each_task_resumes_or_dies_of_its_signal_and_nothing_leaks)
{
	long kernel_before, daemon_before, lost;
	int descriptors, threads;

	srandom(setting("SEED", 1));
	mishaps_init();
	daemon_configure(RULES, DEADLINE_MS);
	revive_daemon();
	check_recovery();
	descriptors = daemon_descriptors();
	threads = daemon_threads();
	end_all();
	kernel_before = kernel_kib();

	revive_daemon();
	rage(2, false);
	check_recovery();
	daemon_before = daemon_kib();
	rage(1, true);
	check_recovery();
	EXPECT_TRUE(EVENTUALLY(daemon_descriptors() <= descriptors));
	EXPECT_TRUE(EVENTUALLY(daemon_threads() <= threads));
	EXPECT_TRUE(EVENTUALLY(has_no_stray_instance()));
	lost = daemon_kib() - daemon_before;
	EXPECT_LT(lost, DAEMON_SLACK_KIB);
	TH_LOG("the daemon grew by %ld KiB in the last third", lost);
	end_all();

	/* KASAN keeps what was freed for a while, and that kernel has kmemleak. */
	if (!can_run_short()) {
		MUST(EVENTUALLY((lost = kernel_kib() - kernel_before) < KERNEL_SLACK_KIB));
		TH_LOG("the kernel grew by %ld KiB", lost);
	}
	/* The kernel itself, with SI_KERNEL, kills a task whose rseq area it cannot get a page for. */
	EXPECT_NE(0, system(can_run_short() ? WORKER_CRASHES " | grep -v 'code 128'" :
					      WORKER_CRASHES));
	TH_LOG("%lu incidents: %lu resumed, and %lu died of their signal; the rest were killed",
	       total().incidents, total().resumed, total().crashed);
	TH_LOG("the longest took %lu ms, under a deadline of %d", total().longest_ms, DEADLINE_MS);
	mishaps_report();
}

TEST(a_stopped_worker_does_not_outlive_the_daemon)
{
	struct census census;

	daemon_start("daemon");
	census = census_take();
	ASSERT_EQ(1, census.workers);
	kill(census.worker[0], SIGSTOP);
	daemon_end(SIGKILL);
	EXPECT_TRUE(EVENTUALLY(sandbox_is_empty()));
}

/* Leaves @worker stopped if it has the other end of our @pipe, and returns whether it has. */
static bool catch_with(pid_t worker, int pipe)
{
	struct stat ours, theirs;

	MUST(!fstat(pipe, &ours) && !kill(worker, SIGSTOP));
	while (!sum_labelled(PATH("/proc/%d/stat", worker), ") T "))
		sched_yield();
	for (int fd = 0; fd < FEW_DESCRIPTORS; fd++)
		if (!stat(PATH("/proc/%d/fd/%d", worker, fd), &theirs) &&
		    S_ISFIFO(theirs.st_mode) && theirs.st_ino == ours.st_ino)
			return true;
	kill(worker, SIGCONT);
	return false;
}

TEST(a_stopped_daemon_and_worker_do_not_keep_a_dead_task_s_pipe_open)
{
	struct crasher crasher;
	bool caught = false;

	daemon_configure(RULES, 2 * DEADLINE_MS);
	daemon_start("daemon");
	while (!caught) {
		pid_t worker = census_take().worker[0];

		crasher_start(&crasher, FIRST_USER, "lane-0", false);
		crasher_crash(&crasher);
		while (!caught && !poll(&(struct pollfd){ crasher.words, POLLIN }, 1, 1))
			caught = catch_with(worker, crasher.words);
		if (!caught)
			crasher_reap(&crasher);
	}
	kill(daemon_pid, SIGSTOP);
	EXPECT_FALSE(crasher_survives(&crasher));
	kill(daemon_pid, SIGCONT);
	end_all();
}

TEST(budgets_outlast_the_daemon)
{
	struct crasher old, young;

	daemon_configure("mode = recover\ndeadline = 60s\n[cgroup /life]\nprocess-budget = 1\n"
			 "[cgroup /account]\nbudget = 1/h\n");
	daemon_start("daemon");
	crasher_start(&old, FIRST_USER, "life", false);
	crasher_start(&young, FIRST_USER, "account", false);
	crasher_crash(&old);
	crasher_crash(&young);
	ASSERT_TRUE(crasher_survives(&old) && crasher_survives(&young));
	crasher_reap(&young);
	ASSERT_TRUE(EVENTUALLY(daemon_is_idle()));

	daemon_end(SIGKILL);
	daemon_start("daemon");
	crasher_start(&young, FIRST_USER, "account", false);
	crasher_crash(&old);
	crasher_crash(&young);
	EXPECT_FALSE(crasher_survives(&old) || crasher_survives(&young));
	crasher_start(&young, FIRST_USER, "life", false);
	crasher_crash(&young);
	EXPECT_TRUE(crasher_survives(&young));
	end_all();
}

int main(int argc, char **argv)
{
	rig_init();
	return test_harness_run(argc, argv);
}
