// SPDX-License-Identifier: GPL-2.0-only
/* Many processes crash at once, under the real daemon. CROWD sets how many. */
#include <poll.h>
#include <sys/file.h>

#include "../kernel/harness.h"
#include "ward.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1200

#define GATE "/run/gate"
/* Nothing ends by these deadlines, and the storm's workers wait for the gate to be unlocked. */
#define HELD_RULES                                                                        \
	"mode = recover\ndeadline = 60s\n[cgroup /storm.slice]\nhandler-deadline = 60s\n" \
	"handler = null: /usr/bin/flock " GATE " /bin/false\n"
#define FREE_RULES \
	"mode = recover\nbudget = unlimited\ndeadline = 60s\n[cgroup /storm.slice]\ndeadline = %ds\n"

/* The bounds are those of docs/policy.md. */
enum {
	MAX_CROWD = 500,
	MAX_FILES = 4 * MAX_CROWD,
	HEARD_IN_ALL = 256,
	HEARD_PER_USER = 128,
	WORKERS_PER_USER = 8,
	WORKER_SLOTS = 32, /* with the spare, and those on their way out */
	MAX_MEMORY = 256 * MIB,
	FREE_DEADLINE_S = 15,
};

static struct crasher crowd[MAX_CROWD], calm;
static int crowd_size;
static uint64_t began_ms;

/* The daemon finds them all frozen, and the calm service crashes last. */
static void gather(const char *cgroup, int users, int units, int cgroups)
{
	crowd_size = setting("CROWD", 160);
	MUST(crowd_size > HEARD_PER_USER && crowd_size <= MAX_CROWD);
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FILES, MAX_FILES }));
	daemon_start(cgroup);
	crasher_start(&calm, NOBODY, "calm.service", false);
	for (int i = 0; i < crowd_size; i++)
		crasher_start(&crowd[i], FIRST_USER + i % users,
			      PATH("storm.slice/%d.scope/%d", i % units, i % cgroups), false);
	kill(daemon_pid, SIGSTOP);
	for (int i = 0; i < crowd_size; i++)
		crasher_crash(&crowd[i]);
	MUST(EVENTUALLY(read_number(MODULE_REFERENCES) > 2 * crowd_size));
	crasher_crash(&calm);
	began_ms = clock_ms();
	kill(daemon_pid, SIGCONT);
}

static int count_frozen(void)
{
	int count = 0;

	for (int i = 0; i < crowd_size; i++)
		count += !poll(&(struct pollfd){ crowd[i].words, POLLIN }, 1, 0);
	return count;
}

/* Returns how many were recovered. */
static int disperse(void)
{
	int recovered = 0;

	for (int i = 0; i < crowd_size; i++) {
		if (crasher_survives(&crowd[i])) {
			crasher_reap(&crowd[i]);
			recovered++;
		} else {
			MUST(crowd[i].status == SIGSEGV);
		}
	}
	return recovered;
}

/* Each hearing is a thread, each worker has a child, and each handler is a process. */
static void check_peaks(const char *cgroup, int heard, int workers)
{
	long tasks = read_number(PATH(CGROUPS "%s/pids.peak", cgroup));
	long memory = read_number(PATH(CGROUPS "%s/memory.peak", cgroup));

	printf("# the daemon and its workers had at most %ld tasks and %ld MiB\n", tasks,
	       memory >> 20);
	MUST(tasks <= 2 + heard + 4 * workers && memory < MAX_MEMORY);
	MUST(EVENTUALLY(daemon_is_idle()));
	daemon_end(SIGTERM);
}

static void weather_held_storm(const char *cgroup, int users, int units, int cgroups)
{
	int gate = open(GATE, O_RDONLY | O_CREAT, 0600), frozen;

	MUST(!flock(gate, LOCK_EX));
	daemon_configure(HELD_RULES);
	gather(cgroup, users, units, cgroups);
	MUST(crasher_survives(&calm));
	printf("# the other service was recovered after %lu ms, with %d still frozen\n",
	       clock_ms() - began_ms, count_frozen());
	MUST(EVENTUALLY(count_frozen() <= HEARD_PER_USER));
	printf("# those past the bound were dead after %lu ms\n", clock_ms() - began_ms);
	MUST(count_frozen() >= HEARD_PER_USER / 2);
	/* The other service has one, and there is the spare. */
	MUST(census_take().workers <= WORKERS_PER_USER + 2);

	/* For scale: no daemon has a part in these deaths. */
	frozen = count_frozen();
	began_ms = clock_ms();
	MUST(!module_set_off(true) && !disperse() && !module_set_off(false));
	printf("# the off switch took %lu ms to end the other %d\n", clock_ms() - began_ms, frozen);
	close(gate);
	check_peaks(cgroup, HEARD_PER_USER + 1, WORKERS_PER_USER + 2);
}

TEST(one_user_in_many_units_takes_no_other_service_s_protection)
{
	weather_held_storm("daemon-1", 1, 10, 100);
}

TEST(nor_does_one_unit_as_many_users)
{
	weather_held_storm("daemon-2", 100, 1, 1);
}

TEST(several_users_in_many_cgroups_get_bounded_workers_and_memory)
{
	daemon_configure(FREE_RULES, FREE_DEADLINE_S);
	gather("daemon-3", 5, 10, 50);
	EXPECT_TRUE(crasher_survives(&calm));
	TH_LOG("the other service was recovered after %lu ms, with %d still frozen",
	       clock_ms() - began_ms, count_frozen());
	TH_LOG("%d of %d were recovered, and the others died of their signal", disperse(),
	       crowd_size);
	TH_LOG("all were settled after %lu ms, under a deadline of %d s", clock_ms() - began_ms,
	       FREE_DEADLINE_S);
	check_peaks("daemon-3", HEARD_IN_ALL, WORKER_SLOTS);
}

int main(int argc, char **argv)
{
	rig_init();
	return test_harness_run(argc, argv);
}
